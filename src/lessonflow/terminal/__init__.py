"""A chat in the terminal."""

from lessonflow.terminal.prompts import run_chat_loop

__all__ = ["run_chat_loop"]
