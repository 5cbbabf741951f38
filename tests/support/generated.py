"""Seeded random workflows that pass validation, and a fake model whose response is a function of the request."""

import json
import random

import lessonflow as lf

FIELD_TYPES = {
    "yes": "boolean",
    "score": "number",
    "topic": "string",
    "level": {"type": "enum", "values": ["low", "high"]},
    "parts": {"type": "list"},
    "rows": {"type": "list", "fields": {"title": "string", "points": "number"}},
}
CONDITIONS = [
    "state.yes", "!state.yes", "state.score > 3", "state.score == 7.0", 'state.level == "low"', 'state.topic != ""',
    "size(state.parts) > 1", '"a" in state.parts', "state.rows.exists(r, r.points > 2)", "has(state.score)",
    'message.contains("a")', 'state.reply.startsWith("t")', "state.count % 2 == 0", "state.hours < 2",
    "state.results.all(r, r.error == null)", '"Notes" in documents',
    # These are invalid in some or all workflows, which `Workflow.check` must report.
    "state.score", 'state.yes == "true"', "state.topic > 3", "state.parts.yes", "state.rows.all(r, r.point > 1)",
    "size(state.score) > 0", "state.score.contains('a')", "item == 1", "sum(state.parts) > 0", "output.yes",
    "state.parts.join(1) == ''", "message.matches('(')", "words(state.score) == []", "-state.topic == 1",
    "state.yes ? 1 : 2", "state.results.all(r, r.outpt == 1)", "round(state.score) > 1", "1 / 0 > 1",
]  # fmt: skip
COMPUTE_EXPRESSIONS = [
    "state.score * 2",
    "size(state.parts)",
    "1",
    "state.count + 1",
    "sum(state.rows.map(r, r.points))",
    "state.topic + 1",
    "random_int(1, 9)",
    "score.points",
]
TEMPLATE_PLACEHOLDERS = ["", "", "{{ state.topic }}", "{{ state.count }}", "{{ message }}", "{{ state.results }}", "{{ documents.Notes }}",
         "{{ state.reply + state.topic }}", "{{ state.hours }}", "{{ state.one }}", "{{ state.picked }}"]  # fmt: skip


def _generate_node(rng, targets):
    def choose_target():
        return rng.choice(targets)

    def sample_keys(**keys):
        return {key: value for key, value in keys.items() if rng.random() < 0.4}

    prompt = f"Do it. {rng.choice(TEMPLATE_PLACEHOLDERS)}"
    fields = {name: FIELD_TYPES[name] for name in rng.sample(list(FIELD_TYPES), rng.randint(1, 6))}
    compute_keys = sample_keys(compute={"count": rng.choice(COMPUTE_EXPRESSIONS)})
    record_keys = sample_keys(record={"Notes": prompt})
    return rng.choice(
        [
            {"type": "evaluate", "prompt": prompt, "fields": fields, "next": choose_target(), **compute_keys}
            | rng.choice([{}, {"max_iterations": 2, "on_limit": choose_target()}]),
            {
                "type": "llm",
                "prompt": prompt,
                "wait": rng.random() < 0.7,
                "next": choose_target(),
                **compute_keys,
                **record_keys,
            }
            | sample_keys(save_as="reply", show=rng.choice(["folded", "hidden"]), history=rng.randint(0, 3)),
            {
                "type": "condition",
                "branches": [{"if": rng.choice(CONDITIONS), "next": choose_target()}],
                "else": choose_target(),
            },
            {"type": "approval", "question": prompt, "on_yes": choose_target(), "on_no": choose_target()},
            {
                "type": "form",
                "fields": {"hours": {"type": "number", **sample_keys(required=False)}},
                "next": choose_target(),
            },
            {"type": "subagent", "items": rng.choice(["state.parts", "state.rows", "[1, 2]", "state.score"])}
            | {"prompt": f"{prompt} {{{{ item }}}}", "save_as": "results", "next": choose_target()},
            {"type": "pass", "next": choose_target(), **compute_keys, **record_keys}
            | sample_keys(score={"points": rng.choice(COMPUTE_EXPRESSIONS), "max_points": "9"}),
            {"type": "message", "text": prompt, "wait": rng.random() < 0.5, "next": choose_target(), **compute_keys}
            | sample_keys(suggestions=rng.choice([["a", prompt], "state.parts"])),
            {"type": "llm", "prompt": prompt, "fields": fields, "wait": True, "next": choose_target(), **compute_keys},
            {
                "type": "choice",
                "question": prompt,
                "options": [{"label": label, "next": choose_target()} for label in "ab"],
            }
            | sample_keys(on_other=choose_target(), save_as="picked")
            | compute_keys,
            {"type": "loop", "items": rng.choice(["state.parts", "state.rows", "[1, 1, 2]", "state.score"])}
            | {
                "save_as": "one",
                "next": choose_target(),
                "on_done": choose_target(),
                **compute_keys,
                **sample_keys(restart_after=choose_target()),
            },
            {
                "type": "question",
                "text": f"{prompt} {{{{ random_int(1, 99) }}}}",
                "next": choose_target(),
                **compute_keys,
            }
            | rng.choice(
                [{"answer": "a"}, {"answer_type": "number", "answer": "4/2"}, {"options": ["a", "b"], "answer": "b"}]
            )
            | sample_keys(hints=[prompt], on_incorrect=choose_target(), on_other=choose_target(), shuffle_options=True),
            {"type": "review", "question": prompt, "value": rng.choice(["parts", "rows", "topic"]), **compute_keys}
            | {"on_yes": choose_target(), "on_no": choose_target()},
        ]
    )


def generate_workflow(seed):
    """Generate a workflow from `seed`, regenerating invalid nodes until `Workflow.check` reports no error."""
    rng = random.Random(seed)
    node_ids = [f"n{number}" for number in range(rng.randint(2, 7))]
    nodes = {"start": {"type": "start", "next": "n0"}, "end": {"type": "end", "message": "Bye"}}
    settings = {"tools": ["recording"], "run_ahead": seed % 2 == 0}
    if seed % 3 == 0:
        settings["watch"] = {"odd": {"for": "It is odd.", "say": "Hm."}}
    if seed % 5 == 0:
        settings["variables"], nodes["start"]["wait"] = {"count": 0, "parts": ["a", "b"]}, False
    invalid_node_ids = node_ids
    while invalid_node_ids:
        for name in invalid_node_ids:
            successors = node_ids[node_ids.index(name) + 1 :][:1]
            nodes[name] = _generate_node(rng, [*node_ids, "end", *successors * 8])
        candidate = lf.Workflow(json.dumps(settings | {"nodes": nodes}))
        invalid_node_ids = [
            problem.node
            for problem in candidate.check()
            if problem.severity == "error" or "document" in problem.message
        ]
        invalid_node_ids = [name if name in node_ids else "n0" for name in dict.fromkeys(invalid_node_ids)]
    return candidate


def generate_response(request):
    rng = random.Random(json.dumps([request.node, request.messages]))

    def generate_value(schema):
        if "properties" in schema:
            return {name: generate_value(property_schema) for name, property_schema in schema["properties"].items()}
        if "items" in schema:
            return [generate_value(schema["items"]) for _ in range(rng.randint(0, 3))]
        values_by_type = {"boolean": [True, False], "number": [0, 7, 7.0, -2.5], "string": ["", "a", "{{ 1 }}"]}
        if "to the user" in schema.get("description", ""):
            return "A reply"
        return rng.choice(schema.get("enum") or values_by_type[schema["type"]])

    return generate_value(request.schema) if request.schema else f"text {rng.randint(0, 99)}"
