"""The configuration of a study, in memory and as a file."""
