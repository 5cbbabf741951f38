"""The context and the output stream of one running step."""
