"""The layout and the static image of a workflow's graph."""
