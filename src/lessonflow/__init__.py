"""Draw a conversational AI workflow in a notebook, chat with it, and read every step in Python."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lessonflow._util.tracing import disable_tracing, enable_tracing
from lessonflow.answers import QuestionBank, import_questions
from lessonflow.engine import (
    Answer,
    Button,
    Flag,
    InputRequest,
    Item,
    Message,
    Outcome,
    Response,
    ReviewValidator,
    Run,
    RunSnapshot,
    Score,
    State,
    Step,
    StepContext,
    Steps,
    StoredRun,
    StoredRuns,
    ToolCall,
    Workflow,
    delete_run,
    generate_text,
    load,
    register_node_type,
    replay,
    resume,
    runs,
    unpack,
)
from lessonflow.errors import CaseError, FileError, LessonflowError, ModelError, RunError, StepError, WorkflowError
from lessonflow.files.formats import register_reader
from lessonflow.files.library import Library, LibraryFile
from lessonflow.grading import Marks
from lessonflow.models import Listener, Reply, Request, fitting_model
from lessonflow.models.config.gateway import gateway
from lessonflow.models.protocol import CustomModel as Model
from lessonflow.models.protocol import ModelCapabilities as ModelCapabilities
from lessonflow.submissions import Submissions
from lessonflow.workflow.checks import Problem
from lessonflow.workflow.nodes import CustomNode
from lessonflow.workflow.schema import Name as FieldName
from lessonflow.workflow.schema import Target, Template

if TYPE_CHECKING:
    from lessonflow.drafting import draft
    from lessonflow.research.cases.saved_cases import keep_case, keep_corrections
    from lessonflow.research.evaluation.agreement import agreement
    from lessonflow.research.evaluation.comparison import Comparison, compare_runs
    from lessonflow.research.evaluation.labelling import labels
    from lessonflow.research.evaluation.results import Results, load_results
    from lessonflow.research.evaluation.study import delete_results, evaluate, evaluate_judge, run_study
    from lessonflow.research.optimization.optimizer import optimize
    from lessonflow.research.optimization.results import Optimization
    from lessonflow.research.simulation.learners import Learner
    from lessonflow.research.simulation.simulator import Simulation, simulate
    from lessonflow.widgets.chat.widget import Chat
    from lessonflow.widgets.classroom.widget import Classroom
    from lessonflow.widgets.editor.widget import Editor
    from lessonflow.widgets.labeller import Labeller
    from lessonflow.widgets.studio import Studio

    __version__: str

__all__ = [
    "Answer",
    "Button",
    "CaseError",
    "Chat",
    "Classroom",
    "Comparison",
    "CustomNode",
    "Editor",
    "FieldName",
    "FileError",
    "Flag",
    "InputRequest",
    "Item",
    "Labeller",
    "Learner",
    "LessonflowError",
    "Library",
    "LibraryFile",
    "Listener",
    "Marks",
    "Message",
    "Model",
    "ModelCapabilities",
    "ModelError",
    "Optimization",
    "Outcome",
    "Problem",
    "QuestionBank",
    "Reply",
    "Request",
    "Response",
    "Results",
    "ReviewValidator",
    "Run",
    "RunError",
    "RunSnapshot",
    "Score",
    "Simulation",
    "State",
    "Step",
    "StepContext",
    "StepError",
    "Steps",
    "StoredRun",
    "StoredRuns",
    "Studio",
    "Submissions",
    "Target",
    "Template",
    "ToolCall",
    "Workflow",
    "WorkflowError",
    "agreement",
    "compare_runs",
    "delete_results",
    "delete_run",
    "disable_tracing",
    "draft",
    "enable_tracing",
    "evaluate",
    "evaluate_judge",
    "fitting_model",
    "gateway",
    "generate_text",
    "import_questions",
    "keep_case",
    "keep_corrections",
    "labels",
    "load",
    "load_results",
    "optimize",
    "register_node_type",
    "register_reader",
    "replay",
    "resume",
    "run_study",
    "runs",
    "simulate",
    "unpack",
]

_LAZY_MODULES = {
    "keep_corrections": "research.cases.saved_cases",
    "Classroom": "widgets.classroom.widget",
    "Labeller": "widgets.labeller",
    "Comparison": "research.evaluation.comparison",
    "compare_runs": "research.evaluation.comparison",
    "evaluate_judge": "research.evaluation.study",
    "agreement": "research.evaluation.agreement",
    "labels": "research.evaluation.labelling",
    "Optimization": "research.optimization.results",
    "optimize": "research.optimization.optimizer",
    "draft": "drafting",
    "Chat": "widgets.chat.widget",
    "Editor": "widgets.editor.widget",
    "Studio": "widgets.studio",
    "keep_case": "research.cases.saved_cases",
    "Learner": "research.simulation.learners",
    "load_results": "research.evaluation.results",
    "run_study": "research.evaluation.study",
    "Results": "research.evaluation.results",
    "Simulation": "research.simulation.simulator",
    "simulate": "research.simulation.simulator",
    "evaluate": "research.evaluation.study",
    "delete_results": "research.evaluation.study",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a script that only runs workflows loads neither widgets nor research.
    if name == "__version__":
        from importlib.metadata import version

        return version("lessonflow")
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module 'lessonflow' has no attribute {name!r}")
    return getattr(import_module(f"lessonflow.{_LAZY_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
