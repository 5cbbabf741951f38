"""One assignment in a server: its published workflows, their models, and the learners' sessions."""

import asyncio
from collections import Counter
from collections.abc import Mapping
from typing import Protocol

from lessonflow import models
from lessonflow._util import background
from lessonflow.engine import Store, Workflow
from lessonflow.errors import ModelError
from lessonflow.languages import Phrase
from lessonflow.models import Model, ModelChoice
from lessonflow.serving.class_budget import ClassBudget
from lessonflow.serving.learner_session import LearnerSession
from lessonflow.serving.limits import FairQueue, MeteredModel, RateLimit
from lessonflow.serving.publishing import Functions, freeze_migrated_files, open_variant, raise_if_unservable
from lessonflow.serving.records.classes import Assignment, ClassRecord, ClassRecords, Variant


class ClassContext(Protocol):
    """The state that the assignments of a served class share."""

    store: Store
    budget: ClassBudget
    queue: FairQueue
    allow_delete: bool

    @property
    def turn_limits(self) -> Mapping[str, RateLimit]: ...


def _supports_unattended_calls(model: Model) -> bool:
    try:
        return background.run_blocking(model.get_capabilities()).supports_unattended_calls
    except ModelError:  # An unreachable model server must not prevent the start. `warm` reports it.
        return True


class ServedAssignment:
    """The constructor and `load_variants` block. Everything else runs on the background loop."""

    def __init__(self, context: ClassContext, record: Assignment, model: ModelChoice, functions: Functions) -> None:
        self._context, self.record, self._model_choice, self._functions = context, record, model, functions
        self.store, self.allow_delete, self.turn_limits = context.store, context.allow_delete, context.turn_limits
        self.id, self.class_id = record.id, record.class_id
        self.sessions: dict[str, LearnerSession] = {}
        self._connection_counts: Counter[str] = Counter()
        self.variants: list[Variant] = []
        self.flows: dict[str, Workflow] = {}
        self.models: dict[str, Model] = {}
        self.lacks_watch_model = False
        """The watch has only its risk phrases, so a message stays unread without anything being wrong."""
        freeze_migrated_files(ClassRecords(self.store), record)
        self.load_variants()

    def load_variants(self) -> None:
        """Open the published version, if it has changed. Sessions keep theirs until `LearnerSession.refresh`."""
        records = ClassRecords(self.store)
        if (variants := records.list_variants(self.id)) != self.variants:
            flows = {variant.name: open_variant(records, variant, self._functions) for variant in variants}
            for flow in flows.values():
                raise_if_unservable(flow)
            # The models stay as they were, as the teacher has agreed to their providers only.
            self.models = {name: self.models.get(name) or self._resolve_model(flow) for name, flow in flows.items()}
            self.variants, self.flows = variants, dict(flows)
            self.lacks_watch_model = all(
                not flow.version.needs_model and models.lacks_default_model(self.models[name])
                for name, flow in flows.items()
            )

    def _resolve_model(self, flow: Workflow) -> Model:
        model = models.resolve_model(self._model_choice, flow.version.definition.model, flow.server_directory)
        if self._uses_model(flow) and not _supports_unattended_calls(model):
            raise ModelError("A rehearsal would show learners the prompts. Choose a real model with --model.")
        return model

    def _uses_model(self, flow: Workflow) -> bool:
        return flow.version.needs_model or self._model_choice is not None

    def list_used_models(self) -> dict[str, Model]:
        """The models to warm, by variant. For a workflow that needs none, only one that the teacher has named."""
        return {name: self.models[name] for name, flow in self.flows.items() if self._uses_model(flow)}

    @property
    def class_record(self) -> ClassRecord:
        return self._context.budget.record

    @property
    def title(self) -> str:
        """If the variants' names differ, it is neutral, so that it does not reveal another variant."""
        names = {flow.name for flow in self.flows.values()}
        return names.pop() if len(names) == 1 else "lessonflow"

    @property
    def language(self) -> str:
        return next(iter(self.flows.values())).version.definition.language

    @property
    def blocking_error(self) -> str:
        """The reason why the lesson takes no answer, or "" if it does."""
        if self.class_record.is_paused:
            return Phrase("learner.paused")
        if self.record.is_closed:
            return Phrase("learner.closed")
        needs_model = self._context.budget.is_exhausted() and any(f.version.needs_model for f in self.flows.values())
        return Phrase("learner.overBudget") if needs_model else ""

    def create_metered_model(self, learner: str, variant: str, *, for_watch: bool = False) -> MeteredModel:
        context = self._context
        return MeteredModel(self.models[variant], learner, context.queue, context.budget, is_watch=for_watch)

    def acquire_session(self, learner: str, run_id: str) -> LearnerSession:
        """Return the learner's session, creating it if necessary. Pair each call with `release_session`."""
        if learner not in self.sessions:
            self.sessions[learner] = LearnerSession(self, learner, run_id)
        self._connection_counts[learner] += 1
        return self.sessions[learner]

    async def release_session(self, session: LearnerSession) -> None:
        """After the last connection and any reply in progress, close the run so that another process can open it."""
        self._connection_counts[learner := session.learner] -= 1
        await asyncio.sleep(0)  # Yield, so that a step that was just scheduled starts before the idle check.
        await session.run.aidle()
        if not self._connection_counts[learner] and self.sessions.get(learner) is session:
            del self.sessions[learner], self._connection_counts[learner]
            await session.run.aclose()
