"""The chat widget: `lessonflow.chat`'s views as traits, and its actions as messages."""

from os import PathLike
from typing import Any, TypedDict

from lessonflow._util import background
from lessonflow._util.signals import Signal
from lessonflow.chat.author_session import AuthorSession
from lessonflow.chat.views import AuthorView
from lessonflow.engine import Run, StoreChoice, Workflow, load
from lessonflow.languages import get_phrase
from lessonflow.models import ModelChoice
from lessonflow.serving.views import SharingView
from lessonflow.widgets.base import Widget, view
from lessonflow.widgets.chat.model_fallback import ModelFallback
from lessonflow.widgets.chat.sharing import Sharing
from lessonflow.widgets.server_approval import ServerApproval


class ChatViews(TypedDict):
    _author: AuthorView
    _sharing: SharingView | None
    _seconds_left: int


class Chat(Widget):
    """A chat that runs a workflow, or goes on with a run."""

    _status, _transcript, _live, _input, _earlier_chats, _documents, _author, _cue, _extras = (view() for _ in range(9))
    _sharing = view()
    _help = view()
    _seconds_left = view()

    def __init__(
        self,
        flow: str | PathLike[str] | Workflow | Run,
        *,
        model: ModelChoice = None,
        store: StoreChoice = None,
    ) -> None:
        run = flow if isinstance(flow, Run) else load(flow).new_run(model, store)
        run.model = model or run.model
        self._session = AuthorSession(run, is_borrowed=run is flow)
        self._fallback = ModelFallback(lambda: self.run, self._session.use_model, self.refresh)
        self._share = Sharing(self._session, self.refresh)
        self._warming: Run | None = None
        self._warm: Run | None = None
        """The run whose model has been asked whether it can answer."""
        super().__init__("chat")
        self._session.changed.connect(self.refresh)
        self.switched.connect(self._warm_up)
        self._warm_up()

    @property
    def run(self) -> Run:
        return self._session.run

    @property
    def flow(self) -> Workflow:
        return self._session.flow

    @property
    def switched(self) -> Signal:
        """Fires when the chat goes over to another run, and when the user speaks."""
        return self._session.switched

    def new(self, flow: Workflow | None = None) -> Run:
        """Begin a new chat. It is stored with its first message."""
        return self._session.switch_to_new_run(flow)

    def _warm_up(self) -> None:
        async def warm(run: Run) -> None:
            await self._fallback.warm()
            self._warm = run
            self.refresh()

        if self._warming is not self.run:
            self._warming = self.run
            background.submit_coroutine(warm(self.run))

    def _format_error(self, error: Exception) -> str:
        return self._session.format_error(error)

    def _get_actors(self) -> list[object]:
        return [*self._session.get_actors(), self._fallback, self._share, ServerApproval(self.flow)]

    def _get_seconds_left(self) -> int:
        """The model's estimate for the current request. 0 if it has none."""
        notice = get_phrase(self.run.stream.waiting[0])
        return notice.values.get("seconds", 0) if notice else 0

    def _build_views(self) -> dict[str, Any]:
        self._fallback.follow()
        untrusted = ServerApproval(self.flow).list_pending_servers() if self.run.status == "failed" else []
        author = self._session.build_author_view(self._fallback.blocking_error, untrusted)
        if self._warm is self.run and not (author.blocking_error or author.problems or author.recording):
            self._session.begin_run()
        chat_views: ChatViews = {
            "_author": author,
            "_sharing": self._share.view(),
            "_seconds_left": self._get_seconds_left(),
        }
        views = {**self._session.build_views(), **chat_views}
        return {name: value for name, value in views.items() if self._has_source_changed(name, value)}
