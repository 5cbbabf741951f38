"""Sub-workflows: storing a workflow with its parts, and joining them into one graph."""
