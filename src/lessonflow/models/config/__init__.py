"""The user's model choice, API keys and consent."""
