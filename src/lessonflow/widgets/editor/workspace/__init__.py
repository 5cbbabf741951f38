"""The editor's work with more than one file: sub-workflows, the clipboard, and other versions."""
