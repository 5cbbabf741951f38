"""The actions of the side panel's forms for questions and sub-workflows."""

import asyncio
from collections.abc import Callable
from pathlib import PureWindowsPath

from lessonflow.answers import parse_questions
from lessonflow.chat.protocol import View, action
from lessonflow.engine import Run, Workflow, check_trial_answer
from lessonflow.errors import LessonflowError
from lessonflow.files.limits import MAX_BYTES, check_limit
from lessonflow.files.reading import read_path, resolve_workflow_path, wrap_file_errors
from lessonflow.languages import translate
from lessonflow.widgets.editor.gallery import list_workflow_files
from lessonflow.widgets.editor.references import list_references
from lessonflow.widgets.editor.transfer import ChunkedUpload
from lessonflow.widgets.editor.views import ReferenceView
from lessonflow.workflow.display_names import get_node_display_name
from lessonflow.workflow.editing.question_bank import attach_question_bank
from lessonflow.workflow.expressions.syntax import ExpressionError
from lessonflow.workflow.images import iter_images
from lessonflow.workflow.types import TypeKind


class TrialView(View):
    """A trial answer to a question. All texts but `error` are Markdown. All are empty if it is incomplete."""

    question: str = ""
    expected: str = ""
    verdict: str = ""
    """Empty if no reply was given."""
    feedback: str = ""
    error: str = ""
    """Why the question cannot be asked or checked."""


class ImportView(View):
    question_count: int
    skipped: list[str]
    """A message for each question that was not imported."""
    changed: list[str]
    """A message for each question that was imported without some part."""


class CalleeView(View):
    """The interface of the workflow that a subworkflow node calls."""

    variables: dict[str, TypeKind]
    references: list[ReferenceView]
    end_labels: dict[str, str]


class PanelActions:
    def __init__(
        self, get_flow: Callable[[], Workflow], get_language: Callable[[], str], get_run: Callable[[], Run | None]
    ) -> None:
        self._get_flow, self._get_language, self._get_run = get_flow, get_language, get_run
        self._bank_upload = ChunkedUpload()

    @action
    async def _try_answer(self, name: str, reply: str, seed: int) -> TrialView:
        node = self._get_flow().nodes.get(name)
        if node is None or next(node.iter_errors(), None):
            return TrialView()
        try:
            # On a thread, because the first algebraic answer imports SymPy.
            return await asyncio.to_thread(self._build_trial_view, name, reply.strip(), seed)
        except LessonflowError as error:
            return TrialView(error=translate(error, self._get_language()))

    def _build_trial_view(self, name: str, reply: str, seed: int) -> TrialView:
        environment = self._get_flow().environment
        try:
            trial = check_trial_answer(environment, name, reply, seed=seed)
        except ExpressionError:
            # The question may read what only a model or a user can write.
            if (run := self._get_run()) is None:
                raise
            trial = check_trial_answer(environment, name, reply, run.snapshot().memory, seed)
        return TrialView(trial.question, trial.expected, trial.verdict if reply else "", trial.feedback)

    @action
    async def _load_images(self, text: str) -> list[tuple[str, str]]:
        """Return the Markdown target and the data URL of each of the workflow's images in `text`."""
        flow, data_urls = self._get_flow(), []
        for match, name in iter_images(text, flow.version.definition.images):
            if name is not None:
                content = await asyncio.to_thread(read_path, resolve_workflow_path(flow.directory, name), name)
                data_urls.append((match[1], content.image or ""))
        return data_urls

    @action
    async def _upload_questions(
        self, name: str, file_name: str, size: int, offset: int, chunk: memoryview
    ) -> ImportView | None:
        """Receive one chunk of a question bank. After the last, let the question node `name` ask its questions."""
        flow, language, file_name = self._get_flow(), self._get_language(), PureWindowsPath(file_name).name
        with wrap_file_errors(file_name):
            check_limit(size, MAX_BYTES, "bytes")
        if (data := self._bank_upload.add_chunk(size, offset, chunk)) is None:
            return None
        bank = await asyncio.to_thread(parse_questions, file_name, data, flow.version.definition.language)
        await asyncio.to_thread(attach_question_bank, flow, name, list(bank), language)
        messages = [(problem.is_skipped, translate(problem.message, language)) for problem in bank.problems]
        return ImportView(
            question_count=len(bank),
            skipped=[message for is_skipped, message in messages if is_skipped],
            changed=[message for is_skipped, message in messages if not is_skipped],
        )

    @action
    def _list_workflow_files(self) -> list[str]:
        """Return the names of the other workflow files in this workflow's directory."""
        flow = self._get_flow()
        return sorted(path.name for path in list_workflow_files(flow.directory) if path != flow.path)

    @action
    def _describe_callee(self, name: str) -> CalleeView | None:
        version, language = self._get_flow().version, self._get_language()
        node = version.definition.nodes.get(name)
        if node is None or (callee := version.parts.get(node.get_called_file())) is None:
            return None
        definition = callee.definition
        return CalleeView(
            variables={variable: callee.memory.types[variable].kind for variable in definition.variables},
            references=list_references(callee, language),
            end_labels={
                end: translate(get_node_display_name(definition, end), language)
                for end, inner in definition.nodes.items()
                if inner.is_end
            },
        )
