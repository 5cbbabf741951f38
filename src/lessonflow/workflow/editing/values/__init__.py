"""Edits of a value that also update what depends on it."""
