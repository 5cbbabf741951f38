"""The same two jobs in each library. Each module has `conversation(store)` and `items(store, pupils)`."""
