"""The state that is derived from a run's events."""
