"""A run's events, folded into its messages, memory, steps and position."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from msgspec import structs

from lessonflow.engine.events import (
    CALL,
    WATCH_NODE,
    WITHHELD_NOTE,
    EditEvent,
    Event,
    FileReferences,
    FormDraftEvent,
    GrantEvent,
    ItemEvent,
    JobEvent,
    Renamed,
    StepEvent,
    UserEvent,
    WatchEvent,
    WorkEvent,
    WorkflowEvent,
)
from lessonflow.engine.state.conversation import Conversation
from lessonflow.engine.state.form_values import extract_form_values
from lessonflow.engine.state.messages import Message
from lessonflow.engine.state.patches import apply_patch
from lessonflow.engine.state.request_codec import TextTable
from lessonflow.engine.state.snapshot import ATTACHED, WITHHELD, MemorySnapshot, rename_keys
from lessonflow.engine.state.steps import Item, Step, Work
from lessonflow.files.content import Content
from lessonflow.models import Request

Phase = Literal["waiting", "answered", "ready", "finished"]


class Checkpoint(NamedTuple):
    """The state in which a step waited for an answer."""

    node: str
    snapshot: MemorySnapshot
    step_index: int
    message_count: int


class Projection:
    def __init__(self, events: Iterable[tuple[Event, float]] = (), load_file: Callable[[str], str] = str) -> None:
        """`load_file` returns the stored content for a digest."""
        self.events: list[Event] = []
        self.times: list[float] = []
        self.workflow: WorkflowEvent | None = None
        self.messages: list[Message] = []
        self.conversation = Conversation()
        self.snapshot = MemorySnapshot()
        self.steps: list[Step] = []
        self.latest_steps: dict[str, Step] = {}
        self.side_calls: list[Work] = []
        """The model calls that are no step: the watch's, and those behind an open review."""
        self.node: str | None = None
        """The current node. None before the run has started."""
        self.phase: Phase = "waiting"
        self.answer: UserEvent | None = None
        """The user's latest answer."""
        self.is_answer_screened = False
        """True if the watch has classified `answer`."""
        self.is_answer_withheld = False
        """True if `answer` is replaced by a note in model requests."""
        self.interrupted_answer: UserEvent | None = None
        """The latest answer to this node that the watch has replied to."""
        self.concerns: list[list[str]] = []
        """For each answer to this node that the watch has replied to, the names of the watches that matched."""
        self.form_draft: dict[str, Any] = {}
        """The answers that an open form has accepted so far."""
        self.form_files: dict[str, tuple[Content, ...]] = {}
        self.items: dict[int, Item] = {}
        """The finished items of the current subagent node, by index."""
        self.skips_failed_items = False
        """True if the user has chosen to continue without that subagent's failed items."""
        self.failure: Step | None = None
        self.run_counts: Counter[str] = Counter()
        """The run count of each node."""
        self.exempt_run_counts: Counter[str] = Counter()
        """The part of each run count that no longer counts towards `max_iterations`."""
        self.unattended_nodes: list[str] = []
        """The nodes that have run since the user's last action."""
        self.unattended_loops: dict[str, int] = {}
        """The loop nodes in `unattended_nodes`, each with its initial item count."""
        self.taken_outputs: dict[tuple[str, str], None] = {}
        """An ordered set of the (node, output) pairs that the run has followed."""
        self.message_end_indexes: dict[str, int] = {}
        """For each message, the number of events up to and including it."""
        self.sources: dict[str, str] = {}
        """The pages that the run's searches have returned."""
        self.hidden_documents: frozenset[str] = frozenset()
        """The titles that were last recorded by a hidden step."""
        self.start_values: dict[str, Any] = {}
        self.checkpoints: dict[str, Checkpoint] = {}
        """For each answer that can be asked again, by its id."""
        self.texts = TextTable()
        self._load_file = load_file
        self._failed_watch: Step | None = None
        for event, time in events:
            self.apply(event, time)

    @property
    def event_count(self) -> int:
        return len(self.events)

    def apply(self, event: Event, time: float = 0) -> None:
        self.events.append(event)
        self.times.append(time)
        match event:
            case StepEvent():
                self._apply_step_event(event, time)
            case UserEvent():
                self._apply_user_event(event)
            case ItemEvent():
                self.items[event.index] = Item(event, self._unpack_request(event), time, len(self.steps))
            case WatchEvent():
                self._apply_watch_event(event, time)
            case JobEvent():
                self.side_calls.append(Work(event, self._unpack_request(event), time))
            case FormDraftEvent():
                self.form_draft, self.form_files = event.values, self.load_files(event.files)
            case WorkflowEvent():
                self._apply_workflow_event(event)
            case GrantEvent():
                self.exempt_run_counts[event.node], self.skips_failed_items = self.run_counts[event.node], event.waive
            case EditEvent():
                self.snapshot = self.snapshot.apply_writes(event.wrote, event.documents)
                for (name, *key_path), value in event.patches:
                    patched_value = apply_patch(self.snapshot.memory[str(name)], key_path, value)
                    self.snapshot = self.snapshot.apply_writes({str(name): patched_value}, {})

    def _apply_workflow_event(self, event: WorkflowEvent) -> None:
        if event.renamed:
            self._apply_renames(event.renamed)
        if event.renamed or event.variables or event.frames:
            self.checkpoints = {}
        memories = {"": {**self.snapshot.root_memory, **event.variables}, **event.frames}
        self.workflow, self.snapshot = event, self.snapshot.replace_memories(memories)
        if event.seed is not None:
            self.snapshot, self.start_values = structs.replace(self.snapshot, seed=event.seed), event.start_values

    def _apply_renames(self, names: Renamed) -> None:
        """Past steps and messages keep their old names."""
        nodes = names.nodes
        self.snapshot, self.node = self.snapshot.apply_renames(names), self.node and nodes.get(self.node, self.node)
        self.latest_steps = rename_keys(self.latest_steps, nodes)
        self.run_counts, self.exempt_run_counts = (
            Counter(rename_keys(self.run_counts, nodes)),
            Counter(rename_keys(self.exempt_run_counts, nodes)),
        )
        self.taken_outputs = {(nodes.get(node, node), exit): None for node, exit in self.taken_outputs}
        self.form_draft, self.form_files = (
            rename_keys(self.form_draft, names.fields),
            rename_keys(self.form_files, names.fields),
        )
        self.hidden_documents = frozenset(names.documents.get(title, title) for title in self.hidden_documents)

    def load_files(self, references: FileReferences) -> dict[str, tuple[Content, ...]]:
        return {
            field: tuple(Content.restore(reference, self._load_file) for reference in files)
            for field, files in references.items()
        }

    def _append_message(self, message: Message, user_texts: list[str] | None = None) -> None:
        self.messages.append(message)
        self.conversation.add_message(message, user_texts)
        self.message_end_indexes[message.id] = len(self.events)

    def _get_step_index(self) -> int:
        """The index of the step that the next step event belongs to. One that waits is completed by it."""
        return len(self.steps) - bool(self.steps and self.steps[-1].status == "waiting")

    def _apply_user_event(self, event: UserEvent) -> None:
        files = self.load_files(event.files)
        self.texts.add_files(file for group in files.values() for file in group)
        attached = files.get(ATTACHED, ())
        names = tuple(file.name for file in attached)
        entered_texts = [str(value) for value in (event.values or {}).values() if type(value) in (str, int, float)]
        self.checkpoints[event.id] = Checkpoint(event.node, self.snapshot, self._get_step_index(), len(self.messages))
        message = Message(
            event.id, "user", event.text, event.node, files=names, timestamp=self.times[-1], is_private=event.is_private
        )
        self._append_message(message, None if event.values is None else entered_texts)
        if files:
            private_fields = self.snapshot.private_fields.difference(files)
            private_fields |= files.keys() - {ATTACHED} if event.is_private else set()
            files[ATTACHED] = self.snapshot.files.get(ATTACHED, ())
            group = WITHHELD if event.is_private and attached else ATTACHED
            files[group] = self.snapshot.files.get(group, ()) + attached
            decisions = {
                name: field_decisions for name, field_decisions in self.snapshot.decisions.items() if name not in files
            }
            self.snapshot = structs.replace(
                self.snapshot,
                files={**self.snapshot.files, **files},
                decisions=decisions | event.decisions,
                private_fields=private_fields,
            )
        self.node, self.phase, self.answer, self.is_answer_screened = event.node, "answered", event, False
        self.is_answer_withheld = False
        self.unattended_nodes, self.unattended_loops, self.form_draft, self.form_files = [], {}, {}, {}

    def _withhold_answer(self, answer: UserEvent) -> None:
        index = next(index for index in reversed(range(len(self.messages))) if self.messages[index].id == answer.id)
        self.messages[index] = replace(self.messages[index], model_text=WITHHELD_NOTE)
        self.answer, self.is_answer_withheld = structs.replace(answer, text=WITHHELD_NOTE), True
        if answer.is_private:
            return
        self.conversation.replace_latest_user_message(WITHHELD_NOTE)
        if attachment_count := len(answer.files.get(ATTACHED, ())):
            files = self.snapshot.files
            regrouped_files = {
                ATTACHED: files[ATTACHED][:-attachment_count],
                WITHHELD: files.get(WITHHELD, ()) + files[ATTACHED][-attachment_count:],
            }
            self.snapshot = structs.replace(self.snapshot, files={**files, **regrouped_files})

    def _apply_watch_event(self, event: WatchEvent, time: float) -> None:
        self._remove_failed_watch_step()
        if event.error is not None:
            # Add a temporary failed step, which the next step or watch event removes. The waiting step is unchanged.
            failure_event = StepEvent(
                node=event.node, status="stopped" if event.stopped else "failed", error=event.error
            )
            failure_event.translated_error, failure_event.traceback = event.translated_error, event.traceback
            step_fields = len(self.steps), event.node, failure_event.status, (), self.snapshot, len(self.messages)
            self.failure = self._failed_watch = Step(failure_event, None, time, *step_fields, self.snapshot.memory)
            self.steps.append(self.failure)
            return
        self.side_calls.append(Work(event, self._unpack_request(event), time))
        self.is_answer_screened = True
        if event.message_id and (answer := self.answer):
            if event.withholds_answer:
                self._withhold_answer(answer)
            self._append_message(Message(event.message_id, "assistant", event.text or "", event.node, timestamp=time))
            hits = [name for name, verdict in event.output.items() if verdict == "concern"]
            self.concerns = [*self.concerns, hits] if self.interrupted_answer else [hits]
            self.phase, self.interrupted_answer = "waiting", answer
            # Keep the form's values as a draft, so that the user can submit them again.
            entered_values = {name: value for name, value in (answer.values or {}).items() if value is not None}
            self.form_draft = entered_values | answer.decisions
            self.form_files = {name: self.snapshot.files[name] for name in answer.files if name != ATTACHED}

    def _remove_failed_watch_step(self) -> None:
        if self._failed_watch:
            self.steps, self.failure, self._failed_watch = self.steps[:-1], None, None

    def _restore_checkpoint(self, answer_id: str) -> None:
        while (entry := self.checkpoints.popitem())[0] != answer_id:
            pass
        self.node, self.snapshot = entry[1].node, entry[1].snapshot

    def _apply_step_event(self, event: StepEvent, time: float) -> None:
        self._remove_failed_watch_step()
        node, status = event.node, event.status
        request, index = self._unpack_request(event), self._get_step_index()
        if event.withholds_answer and self.answer:
            self._withhold_answer(self.answer)
        if event.reopens:
            self._restore_checkpoint(event.reopens)
        before, message_count = self.snapshot, len(self.messages)
        if event.message_id:
            saved_as = next(iter(event.output_fields), "")
            message_fields = event.folded, (), index, saved_as, time, event.model_text, event.is_private
            self._append_message(Message(event.message_id, "assistant", event.text or "", node, *message_fields))
        if event.carried:
            self.form_files = {name: before.files[name] for name in event.carried}
            self.form_draft = {name: before.decisions[name] for name in event.carried}
        cleared_fields: list[str] = []
        if self.phase == "answered" and self.answer and self.answer.values is not None and event.exit == "next":
            values = extract_form_values(self.answer, before.files)
            cleared_fields = [name for name, value in values.items() if value is None and name not in event.wrote]
            entered_values = {name: value for name, value in values.items() if value is not None}
            event = structs.replace(event, output=entered_values, output_fields=list(entered_values))
        items: tuple[Item, ...] = ()
        if event.items is not None:
            items = tuple(self.items[item_index] for item_index in range(event.items) if item_index in self.items)
            event = structs.replace(event, output=[item.result for item in items])
        self.snapshot = before.apply_step(event, cleared_fields)
        if event.sources:
            self.sources.update(event.sources)
        if titles := event.documents:
            is_hidden = request and not event.message_id and self.phase != "answered"
            self.hidden_documents = (
                self.hidden_documents.union(titles) if is_hidden else self.hidden_documents.difference(titles)
            )
        if index < len(self.steps):
            waiting_step = self.steps[index]
            event, request = waiting_step.event.merge_completion(event), request or waiting_step._request
            before, message_count, time = waiting_step.before, waiting_step.messages_before, waiting_step.timestamp
        step = Step(event, request, time, index, node, status, items, before, message_count, self.snapshot.memory)
        self.steps[index:] = [step]
        self.latest_steps[node] = step
        self._update_position(step)

    def _update_position(self, step: Step) -> None:
        event, node = step.event, step.node
        if step.status in ("failed", "stopped"):
            self.failure, self.unattended_nodes, self.unattended_loops = step, [], {}
            return
        self.failure, self.items, self.skips_failed_items, self.interrupted_answer = None, {}, False, None
        if step.status == "waiting":
            self.phase = "waiting"
            return
        exit = event.exit or ""
        self.run_counts[node] += exit not in ("on_limit", CALL)
        self.unattended_nodes.append(node)
        if event.loop:
            self.unattended_loops.setdefault(node, event.loop.total)
        self.taken_outputs[node, exit] = None
        self.node, self.phase = (event.next, "ready") if event.next else (node, "finished")

    def _unpack_request(self, event: WorkEvent) -> Callable[[], Request] | None:
        if (stored_request := event.request) is None:
            return None
        node = WATCH_NODE if isinstance(event, WatchEvent) else event.node
        return self.texts.unpack(node, stored_request, self.conversation.capture_window(stored_request.history))
