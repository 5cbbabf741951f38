"""The help text in a chat: the reply to a hit outside the transcript, and the offer when a message is unread."""

from typing import Literal

from lessonflow.chat.protocol import View
from lessonflow.engine import Run

HelpOffer = Literal["none", "collapsed", "expanded"]


class HelpView(View):
    text: str
    """The school's help text. The browser always has it, so that it can be shown offline too."""
    reply: str
    """The watch's reply to a text that the run rejected."""
    offer: HelpOffer
    """How `text` is displayed because a message has not been read by the watch."""


def get_help_offer(run: Run, *, includes_overdue: bool) -> HelpOffer:
    """`includes_overdue` is False for an author, whose embedded model is often slow without anything being wrong."""
    if run.watch.has_urgent_failure:
        return "expanded"
    pending = list(run.watch.pending.values())
    return (
        "collapsed"
        if any(message.has_failed or (message.is_overdue and includes_overdue) for message in pending)
        else "none"
    )
