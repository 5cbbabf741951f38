"""The studio, the editor and the chat. `src/frontend/` holds their TypeScript."""
