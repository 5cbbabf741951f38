"""What a teacher reads and changes. It needs the store only, so a server has no teacher route."""
