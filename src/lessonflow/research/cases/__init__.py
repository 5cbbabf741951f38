"""Test cases: loading, splitting and saving them."""
