"""The widgets' base class: calls from the browser, and batched view updates to it."""

import time
from collections.abc import Awaitable, Mapping
from typing import Any, TypedDict

import anywidget
import traitlets

from lessonflow._util import background
from lessonflow._util.redaction import get_error_message
from lessonflow.chat.protocol import BATCH_SECONDS, Response, ViewCache, action, dispatch_action, to_json
from lessonflow.widgets.assets import get_asset, get_loader_source, publish_bundle
from lessonflow.widgets.channel import Channel

__all__ = ["Widget", "action", "view"]


def view() -> Any:
    """Declare a view: a trait that holds JSON text, which the widget's channel sends to the browser."""
    return traitlets.Unicode("null").tag(view=True)


def _encode(views: Mapping[str, object]) -> dict[str, str]:
    return {name: to_json(value) for name, value in views.items()}


class WidgetViews(TypedDict):
    _view_error: str | None
    """The error that building the other views raised."""


class Widget(anywidget.AnyWidget):
    """Its anywidget model holds only constants: the loader, and the ids of the channel and of the assets."""

    _view_error = view()
    _bundle = traitlets.Dict().tag(sync=True)
    _channel_id = traitlets.Unicode().tag(sync=True)

    def __init__(self, bundle: str) -> None:
        self._esm = get_loader_source()
        self._view_cache = ViewCache()
        self._running_call_ids: set[str] = set()
        self._channel = Channel(self.trait_names(view=True))
        self._last_publish_time = 0.0
        self._is_publish_scheduled = False
        self._set_views(self._encode_views())
        self._channel.on_msg(self._handle_message)
        super().__init__(_bundle=publish_bundle(bundle), _channel_id=self._channel.model_id)

    def close(self) -> None:
        super().close()
        if hasattr(self, "_channel"):  # `__del__` also calls this after a subclass's constructor has raised.
            self._channel.close()

    def _build_views(self) -> Mapping[str, object]:
        """Return the current value of each view that may have changed."""
        raise NotImplementedError

    def _get_actors(self) -> list[object]:
        """Return the objects whose actions the browser may call."""
        return [self]

    def _format_error(self, error: Exception) -> str:
        return get_error_message(error)

    def _has_source_changed(self, name: str, source: object) -> bool:
        """Return whether `source`, from which the view `name` is built, has changed since the last call."""
        return self._view_cache.update_source(name, source)

    def refresh(self) -> None:
        """Schedule a view update. Safe to call from any thread, at any rate."""
        if not self._is_publish_scheduled:
            self._is_publish_scheduled = True
            loop = background.get_loop()
            delay = max(0.0, self._last_publish_time + BATCH_SECONDS - time.monotonic())
            loop.call_soon_threadsafe(loop.call_later, delay, self._publish_views)

    def _encode_views(self) -> dict[str, str]:
        return _encode(self._build_views())

    def _set_views(self, views: dict[str, str]) -> None:
        for name, json_text in views.items():
            setattr(self, name, json_text)
        self._channel.update_views(views)

    def _publish_views(self) -> None:
        self._is_publish_scheduled, self._last_publish_time = False, time.monotonic()
        try:
            views, error_message = self._encode_views(), None
        except Exception as error:
            self._view_cache.clear()
            views, error_message = {}, self._format_error(error)
        error_views: WidgetViews = {"_view_error": error_message}
        self._set_views(views | _encode(error_views))

    def _handle_message(self, _: object, message: Any, buffers: list[Any]) -> None:
        match message:
            case {"call": call_id, "action": name, "args": arguments}:
                self._handle_call(call_id, name, [*arguments, *buffers])
            case {"revisions": revisions, "pendingCalls": call_ids}:
                # On the loop, so that it follows every response that is already scheduled there.
                background.get_loop().call_soon_threadsafe(self._synchronize_browser, revisions, call_ids)
            case {"assetName": name}:
                self._channel.send({"asset": get_asset(name)})

    def _handle_call(self, call_id: str, name: str, arguments: list[Any]) -> None:
        # Jupyter displays no exception from a message handler, so every call gets a response.
        response = dispatch_action(self._get_actors, name, arguments, self._format_error)
        if isinstance(response, dict):
            background.get_loop().call_soon_threadsafe(self._send_response, call_id, response)
        else:
            self._running_call_ids.add(call_id)
            self._channel.send({"call": call_id, "status": "running"})
            background.submit_coroutine(self._await_response(call_id, response))

    async def _await_response(self, call_id: str, response: Awaitable[Response]) -> None:
        self._send_response(call_id, await response)

    def _send_response(self, call_id: str, response: Response) -> None:
        self._publish_views()  # Before the response, so that the action's effect is displayed when the call returns.
        self._running_call_ids.discard(call_id)
        self._channel.send({"call": call_id, **response})

    def _synchronize_browser(self, revisions: dict[str, int], pending_call_ids: list[str]) -> None:
        """Resend the views that a browser lacks, and report the status of the calls for which it has no response."""
        self._channel.resend_stale_views(revisions)
        for call_id in pending_call_ids:
            self._channel.send({"call": call_id, "status": "running" if call_id in self._running_call_ids else "lost"})
