"""The HTTP and WebSocket server of the learners' page."""
