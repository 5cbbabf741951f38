"""The subagent node."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from lessonflow._util.surrogates import replace_surrogates
from lessonflow.engine.context.step_context import Outcome, StepContext
from lessonflow.engine.events import ItemEvent, compute_digest
from lessonflow.engine.llm.quotes import collect_strings
from lessonflow.engine.llm.step_prompt import build_prompt, render_fields
from lessonflow.engine.nodes.items import (
    MAX_ITEMS,
    ItemJob,
    ItemRequest,
    ItemsError,
    SharedResources,
    raise_item_errors,
    run_items,
)
from lessonflow.engine.state.steps import Item
from lessonflow.errors import format_suggestion
from lessonflow.languages import format_phrase
from lessonflow.submissions import is_submission_record
from lessonflow.workflow.expressions.template import evaluate_expression
from lessonflow.workflow.fields import build_object_schema
from lessonflow.workflow.nodes import Subagent


async def run_step(node: Subagent, context: StepContext) -> Outcome:
    assert context.item_writer
    items = evaluate_items(node.items, context.variables)[: context.item_writer.max_items]
    labels = [_get_item_label(item, index, node.label_field) for index, item in enumerate(items)]
    shared = await SharedResources.load(node, context)
    jobs = [_SubagentJob(label, node, shared, item) for label, item in zip(labels, items, strict=True)]
    results = await run_items(context, jobs, node.max_parallel)
    if node.on_error == "stop":
        raise_item_errors(context, [item for item in results if item.error], len(results))
    for item in results:
        context.trace.documents.update(item.event.documents)
    fields, done_count = [node.save_as] if node.save_as else [], sum(not item.error for item in results)
    return Outcome(
        "next",
        output_fields=fields,
        derived=lambda: {name: [item.result for item in results] for name in fields},
        text=format_phrase(
            context.language, "run.itemsDone", step=node.label or context.local_node, done=done_count, count=len(items)
        ),
    )


async def run_item(node: Subagent, context: StepContext, item: Any) -> ItemEvent:
    return await _SubagentJob(_get_item_label(item, 0, ""), node, await SharedResources.load(node, context), item).run(
        context
    )


def get_item_inputs(
    node: Subagent, items: Sequence[Item], variables: dict[str, Any], language: str
) -> list[tuple[Any, Item]]:
    inputs = evaluate_items(node.items or "[]", variables)
    return [(inputs[item.index], item) for item in items]


def evaluate_items(expression: str, variables: dict[str, Any]) -> list[Any]:
    items = evaluate_expression(expression, variables)
    if isinstance(items, str):
        try:
            items = json.loads(replace_surrogates(items[items.index("[") : items.rindex("]") + 1]), parse_constant=str)
        except ValueError, RecursionError:
            raise ItemsError(f"{expression} is text that holds no JSON list.") from None
    if not isinstance(items, list):
        raise ItemsError(f"{expression} is not a list.")
    if len(items) > MAX_ITEMS:
        raise ItemsError(f"A step takes at most {MAX_ITEMS:,} items, and {expression} has {len(items):,}.")
    return items


def _get_item_label(item: Any, index: int, field: str) -> str:
    label = item
    if isinstance(item, dict):
        lowercase_item = {key.lower(): value for key, value in item.items()}
        if field and field.lower() not in lowercase_item:
            raise ItemsError(
                f'Item {index + 1} has no field "{field}" to take its label from.{format_suggestion(field, item)}'
            )
        label_key = next(
            (key for key in (field.lower(), "name", "navn", "naam") if key and key in lowercase_item), None
        )
        label = lowercase_item[label_key] if label_key else next(iter(item.values()), "")
    text = " ".join(str(label).split())
    return (text if len(text) <= 120 else f"{text[:119]}…") or f"Item {index + 1}"


def _format_item(item: Any) -> str:
    def format_value(value: Any) -> str:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    if not isinstance(item, dict):
        return format_value(item)
    if is_submission_record(item):  # Omit the learner's name and id.
        return format_value(item["text"])
    omitted_keys = ("rows", "image", "pictures") if {"name", "text"} <= item.keys() else ()  # Duplicates of `text`.
    return "\n".join(f"{key}: {format_value(value)}" for key, value in item.items() if key not in omitted_keys)


@dataclass
class _SubagentJob(ItemJob):
    label: str
    node: Subagent
    shared: SharedResources
    item: Any

    async def build_request(self, context: StepContext, index: int) -> ItemRequest:
        if is_submission_record(self.item) and self.item["problem"] and not self.item["text"]:
            raise ItemsError(self.item["problem"])  # The model would invent the missing text.
        context.extra_variables = {**context.extra_variables, "item": self.item}
        resources, item_text = self.shared.get_for_item(self.item, self.label), _format_item(self.item)
        prompt = build_prompt(
            self.node, context, resources, history=0, input_text=item_text, owner=f"{self.label}, {index + 1}"
        )
        fields = render_fields(self.node.fields, context)
        request_parts = [prompt.text, prompt.searches, prompt.settings, build_object_schema(fields)]
        key = compute_digest([self.shared.digest, self.item, self.label, *request_parts])
        return ItemRequest(key, replace(prompt, quotable=lambda: [*collect_strings(self.item), item_text]), fields)

    def get_output(self, context: StepContext, reply: Any) -> Any:
        if not self.node.compute_each:
            return reply
        model_values, computed = {name: reply[name] for name in self.node.fields}, dict[str, Any]()
        for name, expression in self.node.compute_each.items():
            computed[name] = evaluate_expression(expression, context.variables | {"output": model_values | computed})
        return {**computed, **model_values, **computed}

    def refresh_output(self, context: StepContext, output: Any) -> Any:
        return self.get_output(context, output)
