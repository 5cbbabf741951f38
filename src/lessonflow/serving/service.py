"""The classes that one server serves. Any assignment of such a class is opened when a learner asks for it."""

import asyncio
import time
from collections.abc import Sequence

from lessonflow._util.logging import get_logger, log_exception
from lessonflow._util.signals import Signal
from lessonflow.engine import Store, StoreChoice, Workflow
from lessonflow.errors import LessonflowError, RunError, format_suggestion
from lessonflow.serving import publishing
from lessonflow.serving.class_budget import charge_orphaned_reservations
from lessonflow.serving.limits import DEFAULT_MAX_CALLS, FairQueue
from lessonflow.serving.records.classes import ClassRecord, ClassRecords, NoSuchClassError
from lessonflow.serving.records.learners import LearnerRecords
from lessonflow.serving.served_assignment import ServedAssignment
from lessonflow.serving.served_class import ClassOptions, ServedClass

RECORDS_POLL_SECONDS = 0.25
"""The interval between two polls of the store for the teacher's changes."""
MAINTENANCE_SECONDS = 2.0
logger = get_logger(__name__)


def require_class(records: ClassRecords, name: str) -> ClassRecord:
    if (record := records.find_class(name)) is None:
        suggestion = format_suggestion(name, [other.name for other in records.list_classes()])
        raise RunError(f'There is no class "{name}" in {records.store.path}.{suggestion}')
    return record


class ClassService:
    """The constructor and the methods that add classes block. Everything else runs on the background loop."""

    def __init__(self, store: StoreChoice = None, *, max_calls: int = DEFAULT_MAX_CALLS) -> None:
        # A separate connection, so that group commits do not apply to the notebook's other runs.
        shared_store = Store.open(store)
        self.store = Store(shared_store.path) if shared_store.path else shared_store
        self.store.enable_group_commits()
        self.records, self.learners = ClassRecords(self.store), LearnerRecords(self.store)
        self.classes: dict[str, ServedClass] = {}
        self.named_assignments: list[ServedAssignment] = []
        """Those that `add_workflows` has added."""
        self.changed = Signal()
        """Fires when a learner may have lost access to a class."""
        self._queue, self._open_lock = FairQueue(max_calls), asyncio.Lock()
        self._external_options: ClassOptions | None = None
        self._tasks: dict[str, asyncio.Task[None]] = {}
        charge_orphaned_reservations(self.store)

    def add_classes(self, class_names: Sequence[str], options: ClassOptions) -> None:
        """Serve the published assignments of these classes. With no names, of all classes but those of an LMS."""
        named_records = [require_class(self.records, name) for name in class_names]
        for record in named_records or [other for other in self.records.list_classes() if not other.is_external]:
            self._open_class(record.id, options)

    def add_external_classes(self, options: ClassOptions) -> None:
        """Serve every class of an LMS, also those that are created later."""
        self._external_options = options
        for record in self.records.list_classes():
            if record.is_external:
                self._open_class(record.id, options)

    def _open_class(self, class_id: str, options: ClassOptions) -> ServedClass:
        if class_id not in self.classes:
            served_class = ServedClass(self.store, class_id, self._queue, options)
            served_class.changed.connect(self.changed.fire)
            self.classes = self.classes | {class_id: served_class}
        return self.classes[class_id]

    def add_workflows(
        self,
        flows: Sequence[Workflow],
        class_name: str | None,
        assignment_name: str | None,
        options: ClassOptions,
        *,
        publish: bool = False,
    ) -> ServedAssignment:
        """Serve `flows` as an assignment of the class, and with it the class's other assignments."""
        record = publishing.ensure_assignment(self.store, flows, class_name, assignment_name)
        for flow in flows if publish else ():
            publishing.publish(self.records, record, flow)
        if is_open := record.class_id in self.classes:
            self.classes[record.class_id].apply_options(options)
        served_class = self._open_class(record.class_id, options)
        for flow in flows:
            served_class.functions.update(flow.environment.functions)
        try:
            assignment = served_class.load_assignment(record, options.model)
        except LessonflowError:
            self.classes = {key: other for key, other in self.classes.items() if is_open or other is not served_class}
            raise
        self.named_assignments.append(assignment)
        return assignment

    def close_class(self, class_id: str) -> None:
        self.classes = {key: served_class for key, served_class in self.classes.items() if key != class_id}
        self.named_assignments = [other for other in self.named_assignments if other.class_id != class_id]
        if task := self._tasks.pop(class_id, None):
            task.cancel()
        self.changed.fire()

    async def get_assignment(self, assignment_id: str) -> ServedAssignment | None:
        """None if it is not served here. Raises `LessonflowError` if its workflow or its model cannot be used."""
        if (record := self.records.get_assignment(assignment_id)) is None:
            return None
        class_id = record.class_id
        if class_id not in self.classes and self._external_options and self.records.get_class(class_id).is_external:
            async with self._open_lock:
                await asyncio.to_thread(self._open_class, class_id, self._external_options)
        served_class = self.classes.get(class_id)
        return await served_class.open_assignment(record) if served_class else None

    async def warm(self) -> None:
        for served_class in self.classes.values():
            for assignment in served_class.assignments.values():
                for model in assignment.list_used_models().values():
                    await model.warm()

    async def run(self) -> None:
        """Follow the store and each class's flags, until cancelled. No error ends it."""
        maintenance_time = time.monotonic()
        try:
            while True:
                for class_id in self.classes.keys() - self._tasks.keys():
                    self._tasks[class_id] = asyncio.create_task(self.classes[class_id].flag_monitor.run())
                try:
                    await self._apply_records()
                    if time.monotonic() - maintenance_time >= MAINTENANCE_SECONDS:
                        maintenance_time = time.monotonic()
                        await asyncio.to_thread(self._maintain_store)
                except Exception as error:
                    logger.warning("The teacher's changes could not be read from the store.")
                    log_exception(logger, error, "Polling the classes failed")
                await asyncio.sleep(RECORDS_POLL_SECONDS)
        finally:
            while self._tasks:
                self._tasks.popitem()[1].cancel()

    async def _apply_records(self) -> None:
        for served_class in self.classes.values():
            try:
                await served_class.apply_records()
            except NoSuchClassError:
                self.close_class(served_class.id)

    def _maintain_store(self) -> None:
        store = self.store.writer_connection or self.store
        charge_orphaned_reservations(store)
        store.update_main_file()  # So that a copy of that one file is at most seconds old.

    async def wait_until_settled(self) -> None:
        for served_class in self.classes.values():
            await served_class.budget.wait_until_settled()
