"""Flags: the teacher's record of hits, unread messages and requests for help. Rewinding a run leaves them."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

UNREAD = "(unread)"
"""The name of the flag on a message that the watch has not classified yet."""
HELP_REQUEST = "(help)"
"""The name of the flag that the Get help button sets."""


class Flag(NamedTuple):
    """A hit of a watch, an unread message or a request for help."""

    name: str
    message: str
    """The flagged text."""
    time: datetime
    message_id: str
    seen: bool
    """A teacher has marked it as seen."""
    run: str
    is_urgent: bool = True
    """False only for an unread message that contains no risk phrase."""
    is_alerted: bool = False
    """An alert has been delivered for it."""


class FlagUpdate(NamedTuple):
    """Replaces the unread flag of one message, if it has one, by the flags in `texts`."""

    run_id: str
    message_id: str
    texts: Mapping[str, str]
    """By flag name, the text to store."""
    is_unread_urgent: bool = False
