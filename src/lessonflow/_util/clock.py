"""Convert stored timestamps to the user's time zone."""

from datetime import datetime


def to_local_datetime(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp).astimezone()
