"""The teacher's view of a served class."""
