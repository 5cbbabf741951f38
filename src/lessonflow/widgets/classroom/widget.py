"""The teacher's live view of a class."""

import asyncio
import base64
import warnings
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import ipywidgets

from lessonflow._util import background
from lessonflow._util.disk import write_atomically
from lessonflow.chat.images import load_image
from lessonflow.chat.transcript import encode_result_table
from lessonflow.engine import Flag, StoreChoice, StoredRuns, Workflow, load, read_run
from lessonflow.errors import LessonflowError, RunError
from lessonflow.files.content import Content
from lessonflow.files.reading import wrap_file_errors
from lessonflow.grading import Marks
from lessonflow.grading.lms import LmsFormat, read_worksheet, write_export
from lessonflow.languages import LANGUAGES, Phrase, translate
from lessonflow.models import ModelChoice
from lessonflow.serving import publishing
from lessonflow.serving.teacher import hand_ins, tables
from lessonflow.serving.teacher.class_manager import ClassManager, LearnerRow
from lessonflow.serving.teacher.deidentification import export_deidentified
from lessonflow.serving.teacher.export import export_class
from lessonflow.submissions import Submissions
from lessonflow.widgets.base import Widget, action, view
from lessonflow.widgets.chat.widget import Chat
from lessonflow.widgets.classroom.lms import LmsActions
from lessonflow.widgets.classroom.view_builder import ViewBuilder
from lessonflow.widgets.classroom.views import ClassroomView, FileView, Tab

if TYPE_CHECKING:
    import pandas as pd


class ClassroomViews(TypedDict):
    _language_code: str


class Classroom(Widget):
    """The teacher's live view of a class and one of its assignments. Its methods act on those that it displays.

    It reads the store without locking any run, so it never interrupts a learner. Of the assignments that match the
    arguments, it opens the one that was served most recently.

    Args:
        flow: The assignment's workflow, as a path, a preset name or a `Workflow`.
        class_name: The class's name.
        assignment: The assignment's name.
        store: The store that holds the class. By default, that of the working directory.
        model: The model for grading hand-ins. By default, the user's.
    """

    _language_code = view()

    def __init__(
        self,
        flow: str | PathLike[str] | Workflow | None = None,
        *,
        class_name: str | None = None,
        assignment: str | None = None,
        store: StoreChoice = None,
        model: ModelChoice = None,
    ) -> None:
        self._manager = ClassManager(store, None if flow is None else load(flow), class_name, assignment)
        self._language, self._grading_model = "en", model
        self._grading_chat: Chat | None = None
        self._lms = LmsActions(self._manager, lambda: self._language)
        super().__init__("classroom")
        self._container = ipywidgets.VBox([self])

    def pause(self) -> None:
        """Pause the class until `resume()`.

        New messages do not reach the lesson, but the watch still reads them. Replies in progress finish.

        Raises:
            RunError: No class has been served.
        """
        self._set_paused(True)

    def resume(self) -> None:
        """Resume a paused class.

        Raises:
            RunError: No class has been served.
        """
        self._set_paused(False)

    @action
    def set_closed(self, closed: bool) -> None:
        """Close or reopen the assignment. A closed one takes no answers, and learners can still read their work.

        Args:
            closed: True to close it.
        """
        self._manager.records.set_closed(self._manager.require_assignment(), closed)

    def set_max_cost(self, max_cost: float) -> None:
        """Change the most that the class may spend in all. A running server follows at once.

        Args:
            max_cost: In US dollars. `math.inf` removes the limit.
        """
        self._manager.records.set_max_cost(self._manager.require_class().id, max_cost)

    def rename_class(self, name: str) -> None:
        """Rename the class. Its links and codes stay the same.

        Args:
            name: The new name.

        Raises:
            RunError: Another class has that name.
        """
        self._manager.records.rename_class(self._manager.require_class().id, name)

    def publish(self, flow: Workflow | None = None) -> bool:
        """Update the assignment's workflow, with its documents and images. Each chat continues from its current step.

        Args:
            flow: The workflow to publish. By default, each variant's file if it was saved since the last publication.

        Returns:
            False if the class had this version already.

        Raises:
            RunError: No class has been served.
            WorkflowError: The workflow cannot be served, is not one of the assignment's variants, has no file, or
                lacks a step that an active learner is at. Nothing is published.
        """
        return publishing.publish(self._manager.records, self._manager.require_assignment(), flow)

    def _list_rows(self) -> list[LearnerRow]:
        return self._manager.list_rows(self._manager.require_assignment())

    def to_pandas(self) -> "pd.DataFrame":
        """Return a table of the class's learners in the assignment.

        Returns:
            One row per learner, with the columns `name`, `learner`, `variant`, `standing`, `node`, `chats`,
            `last_active`, `cost`, `flags`, `class_name`, `assignment`, `attempt_count`, `points`, `max_points` and
            `participant`. The points are those of the first scored attempt, plus any returned marks. Join it with
            `lessonflow.runs().to_pandas()` on `learner`.

        Raises:
            RunError: The store has classes, but none that matches the constructor's arguments.
        """
        import pandas as pd

        rows = self._list_rows() if self._manager.records.list_class_names() else []
        class_name = self._manager.require_class().name if rows else ""
        columns = [tables.build_learner_columns(row, class_name) for row in rows]
        return pd.DataFrame(columns, columns=list(tables.LEARNER_COLUMNS))

    def get_gradebook(self) -> "pd.DataFrame":
        """Return the points of every learner in every assignment of the class.

        Returns:
            One row per learner, with `name` and `learner`, and for each assignment the columns `NAME.points`,
            `NAME.max_points` and `NAME.finished`. They are of the first scored attempt, plus any returned marks.
        """
        import pandas as pd

        return pd.DataFrame(tables.build_gradebook(self._manager.list_class_rows(self._manager.require_class().id)))

    def get_questions(self) -> "pd.DataFrame":
        """Return how each question of the assignment went, in the learners' first scored attempts.

        Returns:
            One row per question, with `variant`, `node`, `question`, `response_count`, `correct_count`,
            `first_try_count`, `mean_points`, `max_points` and the most common `wrong_answers`.
        """
        import pandas as pd

        return pd.DataFrame(tables.summarize_questions(self._list_rows()), columns=tables.QuestionSummary._fields)

    def export_gradebook(
        self,
        path: str | PathLike[str],
        *,
        format: LmsFormat,
        worksheet: str | PathLike[str] | None = None,
        title: str | None = None,
    ) -> Path:
        """Write the assignment's scores as the file that Moodle or Canvas imports.

        A warning names each learner who gets no grade, such as one who has not finished.

        Args:
            path: The .csv file to write.
            format: "moodle" or "canvas".
            worksheet: For Moodle, the grading worksheet to fill in.
            title: For Canvas, the assignment's title there. By default, its name here.

        Returns:
            The path of the file.

        Raises:
            FileError: The worksheet is missing or is another assignment's, or the file cannot be written.
        """
        return write_export(self._lms.export_scores(format, title, read_worksheet(worksheet)), path)

    def export(self, path: str | PathLike[str], *, deidentify: bool = False) -> Path:
        """Write all of the class's assignments to a zip file: a workbook, and each transcript, document and file.

        Args:
            path: The zip file to write. An existing file is replaced.
            deidentify: Write only a workbook for research, without names, times, flags and files, and without the
                learners who have not consented.

        Returns:
            The path of the zip file.

        Raises:
            FileError: The file cannot be written.
            RunError: With `deidentify`, no learner has consented.
        """
        with wrap_file_errors((output_path := Path(path).expanduser()).name):
            write_atomically(output_path, self._build_archive(deidentify), private=True)
        return output_path

    @action
    def set_consent(self, learner: str, consent: bool | None) -> None:
        """Record whether a learner consents to research, as on a paper form. It overrides their answer on the page.

        Args:
            learner: The learner's name, participant id or id.
            consent: None removes the record.

        Raises:
            RunError: No learner matches `learner`, or several do.
        """
        if consent not in (True, False, None):
            raise RunError(f"consent must be True, False or None, not {consent!r}.")
        member = self._manager.find_member(learner)
        self._manager.learners.set_consent(self._manager.require_class().id, member.learner, consent)

    def get_submissions(self, field: str | None = None) -> Submissions:
        """Collect the files that the learners have handed in, for the grading preset.

        Args:
            field: The form's file field, or "" for attachments. It may be omitted if only one has files.

        Returns:
            Each learner's files, from their latest attempt that has any.

        Raises:
            RunError: Nobody has handed in a file in `field`.
        """
        rows = self._list_rows()
        return hand_ins.collect_submissions(self._manager.store, rows, hand_ins.select_field(rows, field))

    def return_marks(self, marks: Marks) -> None:
        """Show each learner their own marks and feedback on their page, and add the points to the gradebook.

        Returning again replaces them. A warning names each learner whose result was not returned.

        Args:
            marks: The marks of a run that has graded `get_submissions()`.

        Raises:
            RunError: None of the results is complete and belongs to a hand-in of this class.
        """
        problems = hand_ins.return_marks(self._manager.store, self._manager.require_class().id, marks)
        if problems:
            warnings.warn(_describe_problems(problems), stacklevel=2)

    def delete(self, pupil: str) -> None:
        """Permanently delete one learner's runs, flags, marks and drafts in this class.

        Their name and code are deleted too, unless they are also in another class.

        Args:
            pupil: The learner's name, their participant id, or their id in the `learner` column of `to_pandas()`.

        Raises:
            RunError: No learner matches `pupil`, or several do.
            StoreError: Another process still has one of the learner's runs open.
        """
        background.run_blocking(self._delete_learner(self._manager.find_member(pupil).learner))

    def delete_class(self, name: str) -> None:
        """Permanently delete the class, with its assignments and all its learners' data.

        Args:
            name: The class's name, as a confirmation.

        Raises:
            RunError: `name` is not the name of the displayed class.
            StoreError: Another process still has one of its runs open.
        """
        if name != (class_name := self._manager.require_class().name):
            raise RunError(f'Nothing was deleted: this view displays the class "{class_name}", not "{name}".')
        self._show_grading_chat(None)
        background.run_blocking(self._manager.delete_class())

    def _build_archive(self, deidentify: bool) -> bytes:
        manager, record = self._manager, self._manager.require_class()
        rows = manager.list_class_rows(record.id)
        if deidentify:
            return export_deidentified(manager.store, manager.learners.list_members(record.id), rows)
        return export_class(manager.store, record.name, rows)

    def _get_actors(self) -> list[object]:
        return [self, self._lms]

    def _build_views(self) -> ClassroomViews:
        # The browser polls for everything else, because a trait can be saved in the notebook with learners' text.
        return {"_language_code": self._language}

    def _format_error(self, error: Exception) -> str:
        return translate(error, self._language) if isinstance(error, LessonflowError) else super()._format_error(error)

    @action
    def _set_language(self, language: str) -> None:
        if language in LANGUAGES:
            self._language = language

    @action
    async def _poll_class(
        self, learner: str, run_id: str, cached_stamps: list[str], tab: Tab = "learners"
    ) -> ClassroomView:
        """Return the class and the chat `run_id` of `learner`, omitting the parts whose stamp is in `cached_stamps`."""

        def build_response() -> ClassroomView:
            if (assignment := self._manager.assignment) is None:
                if self._manager.records.list_class_names():
                    self._manager.require_assignment()
                return ClassroomView(None)
            builder = ViewBuilder(self._manager, assignment, self._language)
            response = builder.build_response(learner, run_id, cached_stamps, tab)
            marks = self._grading_chat and Marks(self._grading_chat.run)
            response.can_return_marks = bool(marks and not marks.is_open)
            return response

        return await asyncio.to_thread(build_response)

    @action
    def _select_assignment(self, class_id: str, assignment_id: str) -> None:
        self._manager.select(class_id, assignment_id)
        self._show_grading_chat(None)

    def _show_grading_chat(self, chat: Chat | None) -> None:
        previous_chat, self._grading_chat = self._grading_chat, chat
        self._container.children = [self, *([chat] if chat else [])]
        if previous_chat:
            previous_chat.close()

    @action
    async def _grade_hand_ins(self, field: str) -> None:
        def open_chat() -> None:
            run = hand_ins.open_grading_run(self._manager, field, self._grading_model)
            if not (self._grading_chat and self._grading_chat.run is run):
                self._show_grading_chat(Chat(run))

        await asyncio.to_thread(open_chat)

    @action
    async def _return_marks(self) -> str:
        """Return the text that names the learners whose result was not returned, if there are any."""
        assert self._grading_chat
        class_id, marks = self._manager.require_class().id, Marks(self._grading_chat.run)
        problems = await asyncio.to_thread(hand_ins.return_marks, self._manager.store, class_id, marks)
        return translate(_describe_problems(problems), self._language) if problems else ""

    def _read_file(self, run_id: str, index: int) -> Content:
        if not (files := hand_ins.list_uploaded_files(read_run(self._manager.store, run_id))[index : index + 1]):
            raise RunError(Phrase("chat.noSuchDocument"))
        return files[0]

    @action
    async def _get_file(self, run_id: str, index: int) -> FileView:
        def build_view() -> FileView:
            file = self._read_file(run_id, index)
            return FileView(file.name, "" if file.image_blob else file.text, file.images, file.original is not None)

        return await asyncio.to_thread(build_view)

    @action
    async def _download_file(self, run_id: str, index: int) -> str:
        def encode_file() -> str:
            return base64.b64encode(next(hand_ins.iter_original_files(self._read_file(run_id, index)))[1]).decode()

        return await asyncio.to_thread(encode_file)

    @action
    async def _load_chat_image(self, run_id: str, message_id: str, target: str) -> str:
        def read_image() -> str:
            store = self._manager.store
            [run] = StoredRuns(store, run_id=run_id)
            flow = publishing.load_published_workflows(store, str(run.assignment_id))[run.variant or ""]
            return load_image(run.snapshot(), flow.directory, message_id, target)

        return await asyncio.to_thread(read_image)

    @action
    async def _export_table(self, step: int, suffix: str, run_id: str) -> str:
        return await asyncio.to_thread(
            lambda: encode_result_table(read_run(self._manager.store, run_id), step, suffix, for_author=True)
        )

    @action
    async def _export_class(self, deidentify: bool) -> str:
        return base64.b64encode(await asyncio.to_thread(self._build_archive, deidentify)).decode()

    def _find_flags(self, keys: list[tuple[str, str, str]]) -> list[Flag]:
        """Each key is a run id, a message id and a flag name."""
        selected = set(map(tuple, keys))
        flags = (flag for run_id in {key[0] for key in selected} for flag in self._manager.store.list_flags(run_id))
        return [flag for flag in flags if (flag.run, flag.message_id, flag.name) in selected]

    @action
    def _get_flag_text(self, key: tuple[str, str, str]) -> str:
        return "".join(flag.message for flag in self._find_flags([key]))

    @action
    def _mark_seen(self, keys: list[tuple[str, str, str]]) -> None:
        self._manager.store.mark_seen(*self._find_flags(keys))

    @action
    def _set_paused(self, paused: bool) -> None:
        self._manager.records.set_paused(self._manager.require_class().id, paused)

    @action
    async def _publish_files(self) -> bool:
        return await asyncio.to_thread(self.publish)

    @action
    async def _delete_learner(self, learner: str) -> None:
        await self._manager.learners.delete_member(self._manager.require_class().id, learner)

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        """Display the container, to which the grading chat is added."""
        return self._container._repr_mimebundle_(**kwargs) | {"text/plain": repr(self)}

    def __repr__(self) -> str:
        if (assignment := self._manager.assignment) is None:
            return "<Classroom of no class yet>"
        return f"<Classroom of {self._manager.require_class().name!r}: {assignment.name!r}>"


def _describe_problems(problems: dict[str, str]) -> str:
    return Phrase("class.notReturned", reasons=hand_ins.format_reasons(problems))
