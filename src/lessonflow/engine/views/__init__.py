"""Read-only views of a run: snapshots, listings and notebooks."""
