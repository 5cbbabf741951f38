"""The embedded model: download, conversion and generation with llama.cpp."""
