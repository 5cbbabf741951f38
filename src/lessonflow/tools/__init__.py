"""What a model can call: recording, curriculum, web, MCP servers and Python functions."""
