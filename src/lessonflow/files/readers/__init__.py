"""One reader for each family of formats. `formats.py` registers them by suffix."""
