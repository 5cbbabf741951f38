"""Parsing a workflow's YAML, and patching it without losing its formatting."""
