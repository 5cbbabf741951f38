"""The workflow document: its nodes, file, expressions, checks and edits."""
