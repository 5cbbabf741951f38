"""OpenTelemetry spans in the GenAI semantic conventions. OpenTelemetry is not imported until tracing is enabled."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from importlib.metadata import version
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from lessonflow._util.redaction import redact_secrets
from lessonflow.errors import LessonflowError

ENDPOINT_VARIABLE = "LESSONFLOW_TRACE_ENDPOINT"
CONTENT_VARIABLE = "LESSONFLOW_TRACE_CONTENT"
_TRACES_PATH = "/v1/traces"


class _Configuration(NamedTuple):
    tracer: Any
    captures_content: bool
    close: Callable[[], object]


_configuration: _Configuration | None = None
_run_id = ContextVar[str | None]("run_id", default=None)


def enable_tracing(endpoint: str | None = None, *, capture_content: bool = False, tracer_provider: Any = None) -> None:
    """Send an OpenTelemetry span for each turn of a run, each step, each model call and each tool call.

    Args:
        endpoint: The URL of a collector's OTLP/HTTP receiver, such as "http://localhost:4318". A URL without a path
            gets `/v1/traces`.
        capture_content: Whether spans include requests, replies, and tools' arguments and results. These contain
            learners' words.
        tracer_provider: An OpenTelemetry `TracerProvider` to use instead of `endpoint`.

    Raises:
        LessonflowError: If `endpoint` is not an HTTP URL, or both or neither of it and `tracer_provider` are given.
    """
    global _configuration
    if (endpoint is None) == (tracer_provider is None):
        raise LessonflowError('Pass either endpoint, such as "http://localhost:4318", or tracer_provider.')
    provider = tracer_provider if endpoint is None else _create_provider(endpoint)
    disable_tracing()
    tracer = provider.get_tracer("lessonflow", version("lessonflow"))
    _configuration = _Configuration(tracer, capture_content, provider.shutdown if endpoint else lambda: None)


def disable_tracing() -> None:
    """Stop tracing, and send the spans that are still queued for the `endpoint` of `enable_tracing`."""
    global _configuration
    configuration, _configuration = _configuration, None
    if configuration:
        configuration.close()


def _create_provider(endpoint: str) -> Any:
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    url = urlsplit(endpoint.strip())
    if url.scheme not in ("http", "https") or not url.hostname:
        raise LessonflowError('The trace endpoint must be an HTTP URL, such as "http://localhost:4318".')
    exporter = OTLPSpanExporter(url._replace(path=url.path.rstrip("/") or _TRACES_PATH).geturl())
    provider = TracerProvider(
        resource=Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME") or "lessonflow"})
    )
    provider.add_span_processor(BatchSpanProcessor(exporter))
    return provider


def is_tracing() -> bool:
    return _configuration is not None


class Span:
    """The handle of an open span. This base class records nothing, and is used while tracing is off."""

    def set_attributes(self, attributes: Mapping[str, Any]) -> None:
        """Record `attributes`, which must not contain a user's text. None values are omitted."""

    def set_content(self, name: str, get_value: Callable[[], Any]) -> None:
        """Record a value that may contain a user's text, only if content is captured."""

    def record_failure(self, error: BaseException | None) -> None:
        """Record the class of `error`, if any. Its message is omitted, because it can quote a user."""


class _RecordingSpan(Span):
    def __init__(self, span: Any, captures_content: bool) -> None:
        self._span, self._captures_content = span, captures_content

    def set_attributes(self, attributes: Mapping[str, Any]) -> None:
        self._span.set_attributes({name: value for name, value in attributes.items() if value is not None})

    def set_content(self, name: str, get_value: Callable[[], Any]) -> None:
        if self._captures_content:
            text = json.dumps(get_value(), ensure_ascii=False, default=str)
            self._span.set_attribute(name, redact_secrets(text, match_formats=False))

    def record_failure(self, error: BaseException | None) -> None:
        from opentelemetry.trace import StatusCode

        if isinstance(error, Exception):  # A cancellation is not a failure.
            self._span.set_attribute("error.type", type(error).__name__)
            self._span.set_status(StatusCode.ERROR)


_DISABLED_SPAN = nullcontext(Span())


@contextmanager
def open_span(name: str, attributes: Mapping[str, Any], *, is_client: bool = False) -> Iterator[Span]:
    """Open a child of the current span. `is_client` marks a call to another process."""
    if (configuration := _configuration) is None:
        yield Span()
        return
    from opentelemetry.trace import SpanKind

    with configuration.tracer.start_as_current_span(
        name,
        kind=SpanKind.CLIENT if is_client else SpanKind.INTERNAL,
        record_exception=False,
        set_status_on_exception=False,
    ) as otel_span:
        span = _RecordingSpan(otel_span, configuration.captures_content)
        span.set_attributes({**attributes, "gen_ai.conversation.id": _run_id.get(), "session.id": _run_id.get()})
        try:
            yield span
        except Exception as error:
            span.record_failure(error)
            raise


@contextmanager
def _open_turn_span(run_id: str, workflow_name: str) -> Iterator[Span]:
    attributes = {"gen_ai.operation.name": "invoke_workflow", "gen_ai.workflow.name": workflow_name}
    with _run_id.set(run_id), open_span(f"invoke_workflow {workflow_name}", attributes) as span:
        yield span


def trace_turn(run_id: str, workflow_name: str) -> AbstractContextManager[Span]:
    """Trace a run from one input until it waits again. A run can wait for days, so each turn is its own trace."""
    return _open_turn_span(run_id, workflow_name) if _configuration else _DISABLED_SPAN


def trace_step(node: str) -> AbstractContextManager[Span]:
    return open_span(f"step {node}", {"lessonflow.node": node}) if _configuration else _DISABLED_SPAN


def trace_tool_call(name: str, call_id: str | None) -> AbstractContextManager[Span]:
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, "gen_ai.tool.call.id": call_id}
    return open_span(f"execute_tool {name}", attributes) if _configuration else _DISABLED_SPAN


if _endpoint := os.environ.get(ENDPOINT_VARIABLE):
    enable_tracing(_endpoint, capture_content=os.environ.get(CONTENT_VARIABLE, "").strip().lower() in ("1", "true"))
