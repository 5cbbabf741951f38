"""The question node: rendering a question, and checking and scoring its answers."""
