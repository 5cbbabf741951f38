"""Hosted and self-hosted models, through LiteLLM or their own HTTP interface."""
