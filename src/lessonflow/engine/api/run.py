"""One execution of a workflow, as a conversation."""

import asyncio
import os
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, Self
from weakref import WeakValueDictionary

from lessonflow._util import background
from lessonflow._util.disk import write_atomically
from lessonflow._util.html_table import render_html_table
from lessonflow._util.ids import generate_id
from lessonflow._util.signals import Signal
from lessonflow.engine.api.debugger import Debugger
from lessonflow.engine.api.documents import Documents
from lessonflow.engine.context.stream import Stream
from lessonflow.engine.events import FormDraftEvent, GrantEvent, UserEvent
from lessonflow.engine.execution.runnable_workflow import RunnableWorkflow
from lessonflow.engine.execution.runner import Runner
from lessonflow.engine.inputs import user_input
from lessonflow.engine.inputs.attachments import File, normalize_file_list, read_attachments
from lessonflow.engine.inputs.edits import create_edit_event
from lessonflow.engine.inputs.input_request import Answer, InputRequest
from lessonflow.engine.nodes.review_jobs import ReviewScope
from lessonflow.engine.state.messages import Message, State
from lessonflow.engine.state.progress import LoopProgress, Progress, Status
from lessonflow.engine.state.score import Score
from lessonflow.engine.state.steps import Steps
from lessonflow.engine.storage.event_log import EventLog
from lessonflow.engine.storage.flags import UNREAD, Flag
from lessonflow.engine.storage.sqlite import Store
from lessonflow.engine.views.notebook import write_notebook
from lessonflow.engine.views.run_snapshot import RunSnapshot, WaitingFor, get_awaited_input, get_error_message
from lessonflow.engine.watch.learner_text import get_answer_text
from lessonflow.engine.watch.run_watch import OVERDUE_SECONDS, WatchReplyError
from lessonflow.errors import RunError
from lessonflow.files.reading import wrap_file_errors
from lessonflow.languages import Phrase
from lessonflow.models import Model, ModelChoice, Request

Files = File | Sequence[File]
_ANSWER_HINTS: dict[WaitingFor | None, str] = {
    "message": "waits for a message. Use send().",
    "approval": "waits for an approval. Use approve() or send().",
    "review": "waits for a review. Use approve() or send().",
    "choice": "waits for a choice. Use send() with one of the options.",
    "form": "waits for a form. Use submit().",
}

OPEN_RUNS: WeakValueDictionary[tuple[int, Path | None, str], Run] = WeakValueDictionary()
"""The open runs by process id, store path and run id, so that `resume` returns the same object."""


class Run:
    """A conversation that follows a workflow. Create one with `flow.start()` or `lessonflow.resume()`.

    A method that answers the run blocks until the run waits again or ends, and returns the assistant's new messages.
    Each blocking method has an awaitable form with the prefix "a", such as `asend`.
    """

    def __init__(self, log: EventLog, flow: RunnableWorkflow, model: ModelChoice) -> None:
        self.id = log.id
        self._runner = Runner(log, flow, model)
        self.state = State(lambda: log.projection.snapshot.root_memory)
        """A live, read-only view of the memory. That of a sub-workflow is in its steps' `state`."""
        self.steps = Steps(lambda: (log.projection.steps, log.projection.latest_steps))
        """Every executed step, in order."""
        self.documents = Documents(self._runner)
        """The recorded documents, which can be edited."""
        self.debug = Debugger(self._runner, self.snapshot)
        """Breakpoints, single steps, and changes to the memory."""
        self.watch = self._runner.watch
        self._log = log
        self._flags_at_close: list[Flag] = []
        log.holder = self
        OPEN_RUNS[os.getpid(), log.path, log.id] = self

    @property
    def flow(self) -> RunnableWorkflow:
        """The workflow that the run follows. An edit to it takes effect from the next step."""
        return self._runner.flow

    @property
    def model(self) -> ModelChoice:
        """The `model` argument of this run. Assign to it to continue with another model."""
        return self._runner.model_choice

    @model.setter
    def model(self, choice: ModelChoice) -> None:
        self._runner.model_choice = choice
        self._runner.changed.fire()

    def get_model(self) -> Model:
        """Resolve the model that the next step will use."""
        return self._runner.get_model()

    @property
    def changed(self) -> Signal:
        """A signal that fires on every change, including each chunk of a streamed reply."""
        return self._runner.changed

    @property
    def stream(self) -> Stream:
        """The part of the running step that is not saved yet."""
        return self._runner.stream

    @property
    def store(self) -> Store:
        """The store that holds the run's events."""
        return self._log.store

    def snapshot(self) -> RunSnapshot:
        """Take a snapshot of the run.

        Returns:
            The status, messages, steps and memory at this moment. It does not change when the run continues.
        """
        runner = self._runner
        status, halt = runner.status
        return RunSnapshot.from_projection(
            self.id,
            self.flow.version,
            self._log.projection,
            status,
            halt,
            request=self.request,
            stream=runner.stream,
            unsaved_error=runner.unsaved_error,
            stopped=runner.is_stopped,
        )

    @property
    def status(self) -> Status:
        """One of "waiting", "running", "finished" and "failed"."""
        return self._runner.status.status

    @property
    def node(self) -> str | None:
        """The id of the current node."""
        return self._runner.node

    @property
    def waiting_for(self) -> WaitingFor | None:
        """The type of input that the run waits for, or None unless `status` is "waiting"."""
        return get_awaited_input(self.flow.version, self.node, *self._runner.status, self.request)

    @property
    def request(self) -> InputRequest | None:
        """The input requested from the user: text, buttons, form fields or a value to edit. None if there is none."""
        return self._runner.get_input_request() if self._runner.status == ("waiting", None) else None

    @property
    def error(self) -> str | None:
        """The error message if `status` is "failed", otherwise None."""
        return get_error_message(self._log.projection, self.status, self._runner.unsaved_error)

    @property
    def messages(self) -> list[Message]:
        """The messages of the user and the assistant, oldest first."""
        return list(self._log.projection.messages)

    @property
    def progress(self) -> dict[str, Progress]:
        """The progress of each node that appears in the progress display, by node id."""
        snapshot = self.snapshot()
        return {name: snapshot.progress[name] for name in snapshot.version.progress_nodes}

    @property
    def score(self) -> Score:
        """The points so far, and the response to each question that is over."""
        return self._log.projection.snapshot.score

    @property
    def loops(self) -> dict[str, LoopProgress]:
        """The `number` and `total` of each active loop's current item, by node id."""
        return dict(self.snapshot().loops)

    @property
    def flags(self) -> list[Flag]:
        """The flags that the watches have set. `rewind` does not remove them."""
        if self._log.closed:
            return self._flags_at_close
        return [flag for flag in self.store.list_flags(self.id) if flag.name != UNREAD]

    @property
    def speaks_first(self) -> bool:
        """Whether the run has not started, and its start node does not wait for a message."""
        start_node = self.flow.nodes.get(self.node or "")
        return (
            self._log.projection.node is None
            and self.status == "waiting"
            and bool(start_node and not start_node.is_waiting_node())
        )

    async def abegin(self) -> list[Message]:
        """Run the opening steps if `speaks_first` is true. `flow.start()` calls this."""
        return await background.await_on_loop(self._run_opening_steps())

    def schedule_prefetch(self) -> None:
        """Let the model fill its prompt cache with the next requests, if the run waits for input."""
        background.get_loop().call_soon_threadsafe(self._runner.schedule_prefetch)

    async def _run_opening_steps(self) -> list[Message]:
        return await self._runner.advance(self.flow.raise_if_invalid, is_opening=True) if self.speaks_first else []

    def answer(self, answer: Answer) -> list[Message]:
        """Answer `request`, whatever its type. `send`, `approve` and `submit` are shortcuts for this method.

        Args:
            answer: The text, files, form values or edited value.

        Returns:
            The assistant's new messages.

        Raises:
            RunError: The run is not waiting for input, or `answer` does not match `request`.
            StepError: A step failed. The answer is saved, and `retry` runs the step again.
        """
        return background.run_blocking(self.aanswer(answer))

    async def aanswer(self, answer: Answer, precondition: Callable[[], None] | None = None) -> list[Message]:
        """The awaitable form of `answer`. A client's `precondition` can reject it, once the watch has its text."""
        return await background.await_on_loop(self._process_answer(answer, precondition))

    async def _process_answer(self, answer: Answer, precondition: Callable[[], None] | None = None) -> list[Message]:
        message_id, watch = generate_id(), self.watch
        if watch.is_enabled:
            await watch.receive(message_id, get_answer_text(answer, self.request or InputRequest()))
        try:
            if precondition:
                precondition()
            return await self._accept_answer(answer, message_id)
        except Exception:
            is_rejected = message_id not in self._log.projection.message_end_indexes
            if is_rejected and (reply := await watch.screen_outside_step(message_id, OVERDUE_SECONDS)):
                raise WatchReplyError(reply) from None
            raise

    async def _accept_answer(self, answer: Answer, message_id: str) -> list[Message]:
        await self._runner.apply_workflow_renames()
        log, request, definition = self._log, self._require_input_request(), self.flow.version.definition
        if (answer.values is None) != request.takes_text:
            raise RunError(f"The run {_ANSWER_HINTS[self.waiting_for]}")
        projection, node = log.projection, str(self.node)
        message_count = len(projection.messages)
        event: UserEvent | FormDraftEvent
        errors: list[str] = []
        if answer.values is None:
            files = (
                await read_attachments(normalize_file_list(answer.files), definition, self.get_model())
                if answer.files
                else []
            )
            event = user_input.create_message_event(message_id, node, request, answer, files)
        else:
            values = user_input.get_draft_answers(request.fields, projection.form_draft, projection.form_files)
            values = user_input.merge_answers(request.fields, values, answer.values)
            form = await asyncio.to_thread(user_input.validate_form, request.fields, values)
            files, errors = list(chain(*form.files.values())), form.errors
            event = (
                form.create_draft_event()
                if errors
                else await asyncio.to_thread(form.create_user_event, message_id, node, definition.language)
            )

        if isinstance(event, UserEvent) and (waiting_node := self.flow.version.linked.nodes.get(node)):
            event.is_private = waiting_node.is_private()

        def append_user_event() -> None:
            if log.projection is not projection or len(projection.messages) != message_count:
                raise RunError(Phrase("run.movedOn"))
            if not message_count:
                self.flow.raise_if_invalid()
            log.follow_workflow(self.flow)
            log.append(event, files=files)

        if not errors:
            return await self._runner.advance(append_user_event)
        self._runner.require_idle()
        append_user_event()
        await log.wait_until_saved()
        raise RunError(Phrase("form.open", faults=errors))

    def _require_input_request(self) -> InputRequest:
        self._runner.require_idle()
        if self.status == "finished":
            raise RunError(Phrase("run.finished"))
        if self.status == "failed":
            raise RunError(f"The run cannot take an answer until you retry or rewind it. {self.error}")
        if (request := self.request) is None:
            raise RunError("The run is paused. Continue with run.debug.proceed().")
        return request

    def send(self, text: str, files: Files = ()) -> list[Message]:
        """Answer with a message, or with the label of a button.

        Args:
            text: The message. It may be empty if there are `files`.
            files: A path or a list of paths to attach, if the workflow allows attachments.

        Returns:
            The assistant's new messages.

        Raises:
            RunError: The run is not waiting for text, or `text` or `files` is not allowed.
            FileError: A file cannot be read.
            StepError: A step failed. The message is saved, and `retry` runs the step again.
        """
        return background.run_blocking(self.asend(text, files))

    async def asend(self, text: str, files: Files = ()) -> list[Message]:
        """The awaitable form of `send`."""
        return await self.aanswer(Answer(text, normalize_file_list(files)))

    def submit(self, values: Mapping[str, Any]) -> list[Message]:
        """Answer a form. If a value is rejected, the form stays open and keeps the accepted values.

        Args:
            values: A value, a path or a list of paths for each field, by field name.

        Returns:
            The assistant's new messages.

        Raises:
            RunError: The run is not waiting for a form, or a value is missing or invalid.
            StepError: A step failed.
        """
        return background.run_blocking(self.asubmit(values))

    async def asubmit(self, values: Mapping[str, Any]) -> list[Message]:
        """The awaitable form of `submit`."""
        return await self.aanswer(Answer(values=values))

    def approve(self, yes: bool = True, value: Any = None) -> list[Message]:
        """Answer an approval or a review.

        Args:
            yes: True to approve, False to reject.
            value: For a review, the edited value. None keeps the current value.

        Returns:
            The assistant's new messages.

        Raises:
            RunError: The run is not waiting for an approval or a review, or `value` is invalid.
            StepError: A step failed.
        """
        return background.run_blocking(self.aapprove(yes, value))

    async def aapprove(self, yes: bool = True, value: Any = None) -> list[Message]:
        """The awaitable form of `approve`."""
        return await background.await_on_loop(self._process_approval(yes, value))

    async def _process_approval(self, yes: bool, value: Any) -> list[Message]:
        if yes not in (True, False):
            raise RunError(f"approve() takes True or False, not {yes!r}. Send text with send().")
        await self._runner.apply_workflow_renames()
        if (button := self._require_input_request().find_yes_no_button(bool(yes))) is None:
            raise RunError(f"The run {_ANSWER_HINTS[self.waiting_for]}")
        return await self._process_answer(Answer(button.label, edited=value))

    def edit(self, place: Sequence[str | int], value: Any) -> None:
        """Save one change to the value under review. The review stays open.

        Args:
            place: The key path inside the value, such as `[0, "points"]`.
            value: The new value at that key path.

        Raises:
            RunError: The run is not waiting for a review, or the change is invalid.
        """
        background.run_blocking(self.aedit(place, value))

    async def aedit(self, place: Sequence[str | int], value: Any) -> None:
        """The awaitable form of `edit`."""
        await background.await_on_loop(self._save_edit(place, value))

    async def _save_edit(self, key_path: Sequence[str | int], value: Any) -> None:
        await self._runner.apply_workflow_renames()
        await self._runner.save_events(create_edit_event(self._require_input_request(), key_path, value))
        self._runner.review_worker.schedule()

    async def acomplete_review(self, scope: ReviewScope = "all") -> None:
        """Finish the model calls that complete the value under review. The review stays open."""
        await background.await_on_loop(self._runner.review_worker.run_pending(scope))

    @property
    def cue(self) -> Request | None:
        """In a rehearsal, the model request that waits for `play`. Otherwise None."""
        return next((cue.request for cue in self._runner.stream.cues), None)

    def play(self, answer: str | dict[str, Any]) -> list[Message]:
        """In a rehearsal, answer `cue` instead of the model.

        Args:
            answer: Text, or a dict if the request has a schema.

        Returns:
            The assistant's new messages.

        Raises:
            RunError: There is no `cue`.
            StepError: A step failed.
        """
        return background.run_blocking(self.aplay(answer))

    async def aplay(self, answer: str | dict[str, Any]) -> list[Message]:
        """The awaitable form of `play`."""
        return await background.await_on_loop(self._runner.answer_cue(answer))

    def retry(self, *, skip_failed: bool = False) -> list[Message]:
        """Continue after a failure, a stop or a crash, with the step that did not finish.

        If an expression fails again because of what the user answered, the run asks for that answer again.

        Args:
            skip_failed: Let a subagent continue without its failed items, instead of running them again.

        Returns:
            The assistant's new messages.

        Raises:
            RunError: A step is running.
            StepError: A step failed.
        """
        return background.run_blocking(self.aretry(skip_failed=skip_failed))

    async def aretry(self, *, skip_failed: bool = False) -> list[Message]:
        """The awaitable form of `retry`."""

        def append_grant_event() -> None:
            failure = self._log.projection.failure
            if failure and (skip_failed or failure.at_limit):
                self._log.append(GrantEvent(failure.node, skip_failed))

        return await background.await_on_loop(self._runner.advance(append_grant_event, skip_breakpoint=True))

    def stop(self) -> None:
        """Cancel the running step. `retry()` runs it again."""
        background.run_blocking(self.astop())

    async def astop(self) -> None:
        """The awaitable form of `stop`."""
        await background.await_on_loop(self._runner.stop())

    def rewind(self, message_id: str) -> list[Message]:
        """Permanently delete everything after a message, and continue from there. A running step is stopped first.

        Args:
            message_id: The `id` of the last message to keep. A user's message is answered again.

        Returns:
            The assistant's new messages.

        Raises:
            RunError: The run has no message with this id.
            StepError: A step failed.
        """
        return background.run_blocking(self.arewind(message_id))

    async def arewind(self, message_id: str) -> list[Message]:
        """The awaitable form of `rewind`."""
        if message_id in self._log.projection.message_end_indexes:
            await self.astop()
        return await background.await_on_loop(self._runner.advance(lambda: self._log.rewind(message_id)))

    def fork(self, message_id: str) -> Run:
        """Create a new run that continues from a message. This run is unchanged.

        Args:
            message_id: The `id` of the last message to copy.

        Returns:
            The new run, in the same store.

        Raises:
            RunError: The run has no message with this id.
            StepError: A step of the new run failed. The error's `run_id` identifies that run.
        """
        return background.run_blocking(self.afork(message_id))

    async def afork(self, message_id: str) -> Run:
        """The awaitable form of `fork`."""
        run = Run(self._log.fork(message_id), self.flow, self.model)
        await run.aretry()
        return run

    def to_notebook(self, path: str | PathLike[str]) -> Path:
        """Write a notebook with the workflow, the transcript and each step. It replays with no model or key.

        Args:
            path: The file to write.

        Returns:
            The path of the notebook.

        Raises:
            FileError: The file cannot be written.
        """
        self._log.follow_workflow(self.flow)
        return write_notebook(self.snapshot(), self._log.encode_recording(), path)

    def save_recording(self, path: str | PathLike[str]) -> Path:
        """Write the run to a file that `lessonflow.replay` and the chat can play with no model.

        Args:
            path: The file to write.

        Returns:
            The path of the recording.

        Raises:
            FileError: The file cannot be written.
        """
        self._log.follow_workflow(self.flow)
        with wrap_file_errors(Path(path).name):
            write_atomically(Path(path), self._log.encode_recording().encode(), private=True)
        return Path(path)

    async def aidle(self) -> None:
        """Wait until no step is running."""
        while task := self._runner.task:
            await background.await_on_loop(asyncio.wait([task]))

    def close(self) -> None:
        """Stop the run and release its lock, so that another process can resume it."""
        background.run_blocking(self.aclose())

    async def aclose(self) -> None:
        """The awaitable form of `close`."""
        await background.await_on_loop(self._runner.stop(is_closing=True))
        if not self._log.closed:
            self._flags_at_close = self.flags
            OPEN_RUNS.pop((os.getpid(), self._log.path, self.id), None)
            self._log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Run {self.id} of {self.flow.name!r}: {self.status} at {self.node}>"

    def _repr_html_(self) -> str:
        rows = [(message.role, message.node, message.text) for message in self._log.projection.messages[-50:]]
        return render_html_table((), [(repr(self)[1:-1], self.error or "")]) + render_html_table(
            ("role", "node", "text"), rows
        )
