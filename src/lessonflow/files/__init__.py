"""Reading, searching, storing and exporting files."""
