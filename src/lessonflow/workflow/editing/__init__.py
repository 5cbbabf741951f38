"""Edits to a workflow, with undo and renames."""
