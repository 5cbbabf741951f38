"""Evaluation of a node on cases, with judges, labels and reports."""
