"""The model that carries a widget's views and messages."""

from collections.abc import Iterable, Mapping

import ipywidgets
import traitlets


class Channel(ipywidgets.Widget):  # type: ignore[misc]
    """A plain ipywidgets model with one `(revision, JSON text)` trait per view.

    anywidget's own model cannot be used: if it takes more than 2 s to initialize, the browser drops every later
    message for it, trait updates included. Views are traits because those are restored after a page reload.
    """

    def __init__(self, view_names: Iterable[str]) -> None:
        self._view_names = list(view_names)
        self.add_traits(**{name: traitlets.Any((0, "null")).tag(sync=True) for name in self._view_names})
        super().__init__()

    def update_views(self, views: Mapping[str, str]) -> None:
        """Send the views whose JSON text has changed, in one message."""
        with self.hold_sync():
            for name, json_text in views.items():
                revision, previous_text = getattr(self, name)
                if json_text != previous_text:
                    setattr(self, name, (revision + 1, json_text))

    def resend_stale_views(self, browser_revisions: Mapping[str, int]) -> None:
        """Resend each view of which a browser missed an update, as it can during a reload or a disconnection."""
        if stale_names := [name for name in self._view_names if browser_revisions.get(name) != getattr(self, name)[0]]:
            self.send_state(stale_names)
