"""Persistent storage of runs."""
