"""The engine's public interface. Later layers import no other module of the engine."""

from lessonflow.engine.api.archive import get_archive_name, iter_referenced_files, read_archive, write_archive
from lessonflow.engine.api.extension import generate_text
from lessonflow.engine.api.replay import Playback, find_recording, reject_model_request, replay
from lessonflow.engine.api.resuming import adelete_run, delete_run, resume
from lessonflow.engine.api.run import Run
from lessonflow.engine.api.workflow import Workflow, load, unpack
from lessonflow.engine.context.environment import Environment
from lessonflow.engine.context.step_context import ModelContext, Outcome, StepContext
from lessonflow.engine.context.stream import Stream
from lessonflow.engine.events import ItemEvent, Response, Usage, compute_digest
from lessonflow.engine.execution.standalone import ModelResult, NodeInput, call_model, try_node, try_watch
from lessonflow.engine.inputs.attachments import MAX_FILES, File, UnreadFile, read_file_content, require_allowed
from lessonflow.engine.inputs.input_request import Answer, Button, InputRequest
from lessonflow.engine.inputs.review_validator import EditableValue, Patch, ReviewValidator, iter_patches
from lessonflow.engine.llm.prompt import Prompt
from lessonflow.engine.llm.step_prompt import build_prompt
from lessonflow.engine.nodes import register_node_type
from lessonflow.engine.nodes.items import (
    MAX_ITEMS,
    ItemJob,
    ItemRequest,
    ItemsError,
    SharedResources,
    raise_item_errors,
    run_items,
)
from lessonflow.engine.nodes.question.trial import TrialAnswer, check_trial_answer
from lessonflow.engine.nodes.review_jobs import CompletingValidator, ReviewJob, ReviewJobs, ReviewNotice, ReviewScope
from lessonflow.engine.state.conversation import append_attachment_names
from lessonflow.engine.state.messages import Message, State
from lessonflow.engine.state.patches import apply_patch
from lessonflow.engine.state.progress import LoopProgress, Progress, Status
from lessonflow.engine.state.score import Score
from lessonflow.engine.state.snapshot import ATTACHED
from lessonflow.engine.state.steps import Item, Step, Steps, ToolCall, Work
from lessonflow.engine.storage.database import Database
from lessonflow.engine.storage.flags import UNREAD, Flag
from lessonflow.engine.storage.sqlite import Store, StoreChoice
from lessonflow.engine.views.run_snapshot import RunSnapshot, StreamSnapshot, WaitingFor
from lessonflow.engine.views.run_tables import lacks_consent
from lessonflow.engine.views.stored_runs import (
    Scored,
    StoredRun,
    StoredRuns,
    has_score,
    read_run,
    runs,
    select_first_attempts,
)
from lessonflow.engine.watch.classifier import FILTERED, WELLBEING, classify_text, get_watches
from lessonflow.engine.watch.risk_phrases import get_excerpt, has_risk_phrase
from lessonflow.engine.watch.run_watch import WatchReplyError
from lessonflow.engine.watch.screening import UnreadMessage, is_being_screened, screen_stored_message

__all__ = [
    "ATTACHED",
    "FILTERED",
    "MAX_FILES",
    "MAX_ITEMS",
    "UNREAD",
    "WELLBEING",
    "Answer",
    "Button",
    "CompletingValidator",
    "Database",
    "EditableValue",
    "Environment",
    "File",
    "Flag",
    "InputRequest",
    "Item",
    "ItemEvent",
    "ItemJob",
    "ItemRequest",
    "ItemsError",
    "LoopProgress",
    "Message",
    "ModelContext",
    "ModelResult",
    "NodeInput",
    "Outcome",
    "Patch",
    "Playback",
    "Progress",
    "Prompt",
    "Response",
    "ReviewJob",
    "ReviewJobs",
    "ReviewNotice",
    "ReviewScope",
    "ReviewValidator",
    "Run",
    "RunSnapshot",
    "Score",
    "Scored",
    "SharedResources",
    "State",
    "Status",
    "Step",
    "StepContext",
    "Steps",
    "Store",
    "StoreChoice",
    "StoredRun",
    "StoredRuns",
    "Stream",
    "StreamSnapshot",
    "ToolCall",
    "TrialAnswer",
    "UnreadFile",
    "UnreadMessage",
    "Usage",
    "WaitingFor",
    "WatchReplyError",
    "Work",
    "Workflow",
    "adelete_run",
    "append_attachment_names",
    "apply_patch",
    "build_prompt",
    "call_model",
    "check_trial_answer",
    "classify_text",
    "compute_digest",
    "delete_run",
    "find_recording",
    "generate_text",
    "get_archive_name",
    "get_excerpt",
    "get_watches",
    "has_risk_phrase",
    "has_score",
    "is_being_screened",
    "iter_patches",
    "iter_referenced_files",
    "lacks_consent",
    "load",
    "raise_item_errors",
    "read_archive",
    "read_file_content",
    "read_run",
    "register_node_type",
    "reject_model_request",
    "replay",
    "require_allowed",
    "resume",
    "run_items",
    "runs",
    "screen_stored_message",
    "select_first_attempts",
    "try_node",
    "try_watch",
    "unpack",
    "write_archive",
]
