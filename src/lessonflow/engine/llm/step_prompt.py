"""A node's prompt, filled in, with its documents and tools."""

from collections.abc import Iterator, Mapping
from itertools import islice

from lessonflow.engine.context.resources import Resources, gather_resources
from lessonflow.engine.context.step_context import StepContext
from lessonflow.engine.llm.prompt import Prompt
from lessonflow.files.citations import mark_unread_pages
from lessonflow.submissions import is_submission_record
from lessonflow.tools.built_in import ToolContext
from lessonflow.workflow.fields import FieldSpec, iter_field_sources
from lessonflow.workflow.nodes import Node
from lessonflow.workflow.prompt_prefix import get_fixed_prefix, get_stable_prefix

_QUERY_MESSAGE_COUNT = 4
_MAX_QUERY_LINE_LENGTH = 600


def render_fields(fields: Mapping[str, FieldSpec], context: StepContext) -> dict[str, FieldSpec]:
    if next(iter_field_sources(fields), None) is None:
        return dict(fields)
    variables = context.variables
    return {name: spec.render_templates(variables) for name, spec in fields.items()}


async def gather_step_resources(node: Node, context: StepContext) -> Resources:
    snapshot, reads_files = context.snapshot, node.reads_chat_files
    files, recorded = (snapshot.readable_files, snapshot.documents) if reads_files else ({}, {})
    return await gather_resources(
        context.environment,
        context.model(),
        node.get_excluded_resources(),
        files=files,
        recorded=recorded,
        tools=node.calls_tools,
    )


def _build_document_query(node: Node, context: StepContext, input_text: str) -> str:
    """The search gives the first line most weight, so that earlier messages keep a follow-up's topic."""
    if template := node.get_document_query():
        texts = [context.render(template)]
    else:
        texts = [input_text, *islice(context.conversation.iter_user_texts(), _QUERY_MESSAGE_COUNT)]
    return "\n".join(dict.fromkeys(" ".join(text[:_MAX_QUERY_LINE_LENGTH].split()) for text in texts if text.strip()))


def mark_unread_citations(reply: str, context: StepContext) -> str:
    """Return `reply` with a warning after each page that it cites and that the step's request did not have."""
    if not (request := context.trace.request):
        return reply
    results = (call.result for call in context.trace.tool_calls if call.id)
    return mark_unread_pages(reply, [*request.context, *results, request.prompt], context.language)


def build_prompt(
    node: Node,
    context: StepContext,
    resources: Resources,
    *,
    history: int | None,
    input_text: str = "",
    owner: str = "",
) -> Prompt:
    """`owner` is the subagent's item on whose behalf it is asked."""
    environment, conversation, trace = context.environment, context.conversation, context.trace
    definition, template = environment.definition, node.get_prompt()
    shared_length = None
    if node.uses_instructions and (instructions := definition.instructions.strip()):
        template = f"{instructions}\n\n{template}"
        # For the first message, a prompt that is cached whole costs less than one that shares its prefix.
        if len(conversation) > 1 and any(
            other.uses_instructions for name, other in definition.nodes.items() if name != context.local_node
        ):
            shared_length = len(context.render(instructions))
    text, trace.omitted_image_files = context.render(template), list(resources.unseen)

    def get_stable_length() -> int | None:
        stable = get_stable_prefix(definition, context.local_node, template)
        return None if stable == template else len(context.render(stable))

    def iter_quotable_texts() -> Iterator[str]:
        if not conversation.latest_user_text:  # In a chat, a step's input may hold the author's words, such as a key.
            yield input_text
        yield from conversation.iter_user_texts()
        submission_lists = (context.snapshot.memory.get(name) or () for name in context.snapshot.decisions)
        yield from (
            submission["text"]
            for submissions in submission_lists
            for submission in submissions
            if is_submission_record(submission)
        )
        if node.reads_chat_files:
            yield from (file.text for files in context.snapshot.readable_files.values() for file in files)

    def get_known_texts() -> list[str]:
        return [input_text, *conversation.iter_user_texts(), *context.known_pages]

    searches = {name: context.render(query) for name, query in node.get_search_queries().items()}
    if resources.large:
        searches["search_documents"] = _build_document_query(node, context, input_text)
    tool_context = ToolContext(
        definition, environment.directory, trace.documents, trace.sources, get_known_texts, owner
    )
    return Prompt(
        text,
        input_text,
        history,
        definition.get_model_settings(node),
        resources.context,
        resources.images,
        resources.build_tools(environment, tool_context),
        searches,
        bool(resources.named or resources.served),
        get_stable_length,
        iter_quotable_texts,
        shared_length,
        get_fixed_text=lambda: context.render(get_fixed_prefix(definition, template, context.snapshot.memory)),
        has_fixed_fields=next(iter_field_sources(node.get_declared_fields()), None) is None,
    )
