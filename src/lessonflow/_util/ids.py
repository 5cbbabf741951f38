"""Generate ids for runs, messages and uploads."""

import secrets


def generate_id() -> str:
    return secrets.token_hex(6)
