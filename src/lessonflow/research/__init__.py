"""Evaluation and optimization of prompts on test cases, and simulation of learners."""
