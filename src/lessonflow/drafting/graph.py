"""Build a workflow from an outline. Every stage is bounded, so a learner always comes to the end."""

import json
import re
from typing import Any

from lessonflow.answers import find_options, is_quantity
from lessonflow.drafting.outlining import Item, Outline, Stage
from lessonflow.languages import format_phrase
from lessonflow.workflow.definition import FORMAT
from lessonflow.workflow.yaml import serializer
from lessonflow.workflow.yaml.plain_data import PlainData, make_unique_name

TURNS = {"explain": 4, "discuss": 8}
"""How often the learner can answer in a stage of talk before it moves on."""
_MAX_ANSWERS = 500
"""Far more than a stage takes, so that a teacher can add tasks without meeting the limit."""
_KINDS = {
    "explain": "draft.explain",
    "practise": "draft.practise",
    "discuss": "draft.discuss",
    "quiz": "draft.quiz",
    "hand_in": "draft.handIn",
    "report": "draft.report",
}
_PLAN, _TASK, _ANSWER = "{{ state.plan }}", "{{ state.task.text }}", "{{ state.task.answer }}"
_REMINDER_COUNT = 2
"""How often a reply that is no answer gets a reminder, before the question is skipped."""


def build(outline: Outline) -> str:
    """The workflow as YAML."""
    return serializer.dump_document(_Builder(outline).data)


def _escape_template(text: str) -> str:
    """Escape `text`, so that a template does not evaluate it."""
    return re.sub(r"\{\{+", lambda braces: f'{{{{ "{braces[0]}" }}}}', text)


def _quote_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _format_item(item: Item) -> str:
    """Return the text of `item`, with its options as a list."""
    return "\n\n".join(filter(None, [item.text, "\n".join(f"- {option}" for option in item.options)]))


class _Builder:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._nodes: dict[str, PlainData] = {}
        self._variables: PlainData = {}
        self._labels: set[str] = set()
        self._open_outputs: list[tuple[PlainData, str]] = []
        """The outputs that lead to whichever step is added next."""
        name = outline.name or self._get_phrase("draft.name")
        self._add_node("start", "start", self._get_phrase("kind.start"), wait=False)
        self._add_node(
            "welcome",
            "message",
            self._get_phrase("draft.welcome"),
            text=self._get_phrase("draft.hello", name=_escape_template(name)),
        )
        groups: PlainData = {}
        for number, stage in enumerate(outline.stages, 1):
            self._stage, self._id = stage, f"{stage.kind}_{number}"
            self._title = make_unique_name(stage.title or self._get_phrase(_KINDS[stage.kind]), self._labels, " ")
            first_index = len(self._nodes)
            getattr(self, f"_add_{stage.kind}")(stage)
            if len(members := list(self._nodes)[first_index:]) > 1:
                groups[f"part_{number}"] = {"label": self._title, "nodes": members}
        self._add_node("end", "end", self._get_phrase("kind.end"), message=self._get_phrase("draft.goodbye"))
        self.data = {
            "format": FORMAT,
            "name": name,
            "language": outline.language,
            "instructions": self._build_instructions(name),
            "variables": self._variables | ({"plan": outline.plan} if outline.plan else {}),
            "watch": {
                "wellbeing": {"for": self._get_phrase("draft.watchFor"), "say": self._get_phrase("draft.watchSay")}
            },
            "nodes": self._nodes,
            **({"groups": groups} if groups else {}),
        }

    def _get_phrase(self, key: str, /, **values: Any) -> str:
        return format_phrase(self._outline.language, key, **values)

    def _describe_audience(self) -> str:
        audience = _escape_template(self._outline.audience)
        return audience and self._get_phrase("draft.audience", audience=audience)

    def _build_instructions(self, name: str) -> str:
        instructions = self._get_phrase("draft.instructions", name=_escape_template(name))
        return self._append_plan(instructions, self._describe_audience())

    def _append_plan(self, *lines: str) -> str:
        background = self._outline.plan and f"{self._get_phrase('draft.background')}\n{_PLAN}"
        return "\n".join(filter(None, [*lines, background]))

    def _describe_stage(self, *, with_answers: bool) -> str:
        """Return a template with the stage's description and its items."""
        lines = [self._stage.about or self._title]
        for item in self._stage.items:
            answer = self._get_phrase("draft.rightAnswer", answer=item.answer) if item.answer and with_answers else ""
            lines.append("- " + "\n".join(filter(None, [_format_item(item), answer])).replace("\n", "\n  "))
        return _escape_template("\n".join(lines))

    def _build_prompt(self, key: str) -> str:
        """A prompt, followed by what the outline says of this stage."""
        return f"{self._get_phrase(key)}\n{self._describe_stage(with_answers=True)}"

    def _build_task_prompt(self, key: str, *, with_answer: bool = False, **values: str) -> str:
        """A prompt on the current task, followed by the stage's description but not by its other tasks."""
        about = _escape_template(self._stage.about)
        lines = [
            self._get_phrase(key, task=_TASK, **values),
            self._get_phrase("draft.rightAnswer", answer=_ANSWER) if with_answer else "",
            about and self._get_phrase("draft.about", about=about),
        ]
        return "\n".join(filter(None, lines))

    def _add_node(self, name: str, node_type: str, label: str, **keys: Any) -> PlainData:
        """Add a node and connect the open outputs to it. Its own `next` is open, unless `keys` has it."""
        for node, key in self._open_outputs:
            node[key] = name
        self._nodes[name] = node = {"type": node_type, "label": make_unique_name(label, self._labels, " "), **keys}
        self._labels.add(node["label"])
        self._open_outputs = [] if "next" in keys or node_type in ("condition", "end") else [(node, "next")]
        return node

    def _add_stage_node(self, part: str, node_type: str, role: str, **keys: Any) -> PlainData:
        role_label = self._get_phrase(role)
        return self._add_node(
            f"{self._id}_{part}", node_type, f"{role_label}{'' if '?' in role_label else ':'} {self._title}", **keys
        )

    def _add_conversation(self, stage: Stage, prompt: str) -> None:
        continue_label = self._get_phrase("draft.goOn")
        self._add_node(
            self._id, "llm", self._title, prompt=self._build_prompt(prompt), wait=True, suggestions=[continue_label]
        )
        button = self._add_button_check(continue_label)
        listen = self._add_stage_node(
            "listen",
            "evaluate",
            "draft.listen",
            prompt=self._get_phrase("draft.listenPrompt", words=continue_label),
            fields={"wish": {"type": "enum", "values": ["talk more", "go on"]}},
            history=2,
            max_iterations=TURNS[stage.kind] - 1,
        )
        branch = {"label": self._get_phrase("draft.goOn"), "if": 'state.wish == "go on"'}
        self._add_stage_node("done", "condition", "draft.done", branches=[branch], **{"else": self._id})
        self._open_outputs = [(listen, "on_limit"), (button, "next"), (branch, "next")]

    def _add_button_check(self, label: str) -> PlainData:
        """Route the quick reply `label` without a model. Returns its branch, and leaves `else` unconnected."""
        branch = {"label": label, "if": f"message == {_quote_string(label)}"}
        self._open_outputs = [
            (self._add_stage_node("pressed", "condition", "draft.pressed", branches=[branch]), "else")
        ]
        return branch

    def _add_explain(self, stage: Stage) -> None:
        self._add_conversation(stage, "draft.explainPrompt")

    def _add_discuss(self, stage: Stage) -> None:
        self._add_conversation(stage, "draft.discussPrompt")

    def _build_task(self, item: Item) -> PlainData:
        """Return a record for a question node. Code checks a choice or a number, and a model any other answer."""
        chosen_options = find_options(item.answer, item.options) if item.options[1:] else []
        if len(chosen_options) == 1:
            text, answer = item.text or self._title, chosen_options[0]
            return {"text": text, "answer_type": "choice", "options": list(item.options), "answer": answer}
        answer_type = "number" if not item.options and is_quantity(item.answer, self._outline.language) else "open"
        text = _format_item(item) or self._title
        return {"text": text, "answer_type": answer_type, "options": [], "answer": item.answer}

    def _add_task_writer(self, stage: Stage, tasks: str) -> None:
        """Add a node in which a model writes the tasks of a stage without items, or the answers that items lack."""
        written, fallback = f"{self._id}_written", _quote_string(self._get_phrase("draft.anyAnswer"))
        field: PlainData
        if stage.items:
            role, field = "draft.solve", {"type": "list", "length": f"size(state.{tasks})"}
            prompt = self._build_task_prompt("draft.solvePrompt", tasks=f"{{{{ state.{tasks} }}}}")
            task, answer = f"state.{tasks}[i]", f"state.{written}[i]"
            expression = (
                f'positions(state.{tasks}).map(i, {{"text": {task}.text, "answer_type": {task}.answer_type, '
                f'"options": {task}.options, '
                f'"answer": {task}.answer != "" ? {task}.answer : {answer}.trim() != "" ? {answer} : {fallback}}})'
            )
        else:
            role, field = "draft.write", {"type": "list", "fields": {"text": "string", "answer": "string"}}
            prompt = self._build_prompt("draft.writePrompt")
            expression = (
                f'state.{written}.filter(row, row.text.trim() != "").map(row, {{"text": row.text, '
                f'"answer_type": "open", "options": [], "answer": row.answer.trim() != "" ? row.answer : {fallback}}})'
            )
        prompt = self._append_plan(prompt, self._describe_audience())
        self._add_stage_node(
            "write", "evaluate", role, prompt=prompt, fields={written: field}, history=0, compute={tasks: expression}
        )

    def _add_task_loop(self, stage: Stage, unit: str) -> PlainData:
        """Add the nodes that introduce the stage, and a loop over its tasks. Returns the loop node."""
        tasks = f"{self._id}_tasks"
        self._variables.setdefault("results", [])
        if stage.items:
            self._variables[tasks] = [self._build_task(item) for item in stage.items]
        if not stage.items or not all(item.answer for item in stage.items):
            self._add_task_writer(stage, tasks)
        if stage.about:
            self._add_stage_node("intro", "llm", "draft.intro", prompt=self._build_task_prompt("draft.introPrompt"))
        return self._add_node(
            self._id, "loop", self._title, items=f"state.{tasks}", save_as="task", unit=self._get_phrase(unit)
        )

    def _build_result_row(self, is_right: str) -> PlainData:
        """Return the `compute` entry that adds the current task to `results`. `is_right` is an expression."""
        names = (self._get_phrase(key) for key in ("draft.task", "draft.answer", "draft.right"))
        values = ("state.task.text", "message", is_right)
        row = ", ".join(f'"{name}": {value}' for name, value in zip(names, values, strict=True))
        return {"results": f"state.results + [{{{row}}}]"}

    def _add_practise(self, stage: Stage) -> None:
        """A model writes each hint for the learner's own mistake, which a question node's fixed hints cannot do."""
        loop, not_sure = self._add_task_loop(stage, "draft.task"), self._get_phrase("draft.notSure")
        self._variables["hints"] = [self._get_phrase("draft.smallHint"), self._get_phrase("draft.strongHint")]
        suggestions = f"state.task.options + [{_quote_string(not_sure)}]"
        self._add_stage_node("ask", "message", "draft.ask", text=_TASK, wait=True, suggestions=suggestions)
        number_verdict = f'check_number(message, state.task.answer, "{self._outline.language}")'
        is_checkable = (
            f"message == {_quote_string(not_sure)} || message in state.task.options || "
            f'state.task.answer_type == "number" && {number_verdict} in ["correct", "incorrect"]'
        )
        button = {"label": self._get_phrase("draft.checkable"), "if": is_checkable}
        pressed = self._add_stage_node("pressed", "condition", "draft.pressed", branches=[button])
        self._open_outputs = [(pressed, "else")]
        judge = self._add_stage_node(
            "mark",
            "evaluate",
            "draft.mark",
            prompt=self._append_plan(self._build_task_prompt("draft.markPrompt", with_answer=True)),
            input=self._get_phrase("draft.markInput", task=_TASK, answer="{{ message }}"),
            fields={"verdict": {"type": "enum", "values": ["incorrect", "correct"]}},
            history=0,
            max_iterations=_MAX_ANSWERS,
        )
        self._open_outputs = [(button, "next")]
        is_equal = (
            f'message == state.task.answer || state.task.answer_type == "number" && {number_verdict} == "correct"'
        )
        verdict = f'{is_equal} ? "correct" : "incorrect"'
        self._add_stage_node("compare", "pass", "draft.compare", compute={"verdict": verdict})
        self._open_outputs.append((judge, "next"))
        branch = {"label": self._get_phrase("draft.right"), "if": 'state.verdict == "correct"'}
        right = self._add_stage_node("right", "condition", "draft.isRight", branches=[branch])
        self._open_outputs = [(right, "else")]
        ladder = self._add_stage_node(
            "hints",
            "loop",
            "draft.hints",
            items="state.hints",
            save_as="hint",
            unit=self._get_phrase("draft.hint"),
            restart_after=self._id,
        )
        self._add_stage_node(
            "hint",
            "llm",
            "draft.hint",
            prompt=self._build_task_prompt("draft.hintPrompt", hint="{{ state.hint }}"),
            history=6,
            wait=True,
            suggestions=suggestions,
            next=f"{self._id}_pressed",
        )
        self._open_outputs = [(branch, "next"), (ladder, "on_done")]
        self._add_stage_node(
            "feedback",
            "llm",
            "draft.feedback",
            prompt=self._build_task_prompt("draft.feedbackPrompt", with_answer=True, verdict="{{ state.verdict }}"),
            history=6,
            compute=self._build_result_row(branch["if"]),
            next=self._id,
        )
        self._open_outputs = [(loop, "on_done")]

    def _add_quiz(self, stage: Stage) -> None:
        loop, score = self._add_task_loop(stage, "draft.question"), f"{self._id}_score"
        self._variables[score] = 0
        is_right = 'state.response.verdict == "correct"'
        question = self._add_stage_node(
            "ask",
            "question",
            "draft.ask",
            source="state.task",
            save_as="response",
            compute=self._build_result_row(is_right) | {score: f"state.{score} + ({is_right} ? 1 : 0)"},
            on_correct=self._id,
        )
        self._open_outputs = [(question, "on_incorrect")]
        prompt = self._build_task_prompt("draft.mistakePrompt", with_answer=True)
        self._add_stage_node("feedback", "llm", "draft.feedback", prompt=prompt, history=6, next=self._id)
        self._open_outputs = [(question, "on_other")]
        reminders = self._add_stage_node(
            "reminders",
            "loop",
            "draft.reminder",
            items=str(list(range(1, _REMINDER_COUNT + 1))),
            save_as="reminder",
            unit=self._get_phrase("draft.reminder"),
            restart_after=self._id,
        )
        prompt = self._build_task_prompt("draft.clarifyPrompt")
        self._add_stage_node("clarify", "llm", "draft.clarify", prompt=prompt, history=6, next=f"{self._id}_ask")
        self._open_outputs = [(reminders, "on_done")]
        self._add_stage_node(
            "skip",
            "message",
            "draft.skip",
            text=self._get_phrase("draft.skipText"),
            compute=self._build_result_row("false"),
            score={"points": "0", "max_points": "1"},
            next=self._id,
        )
        self._open_outputs = [(loop, "on_done")]
        values = {"score": f"{{{{ state.{score} }}}}", "count": f"{{{{ size({loop['items']}) }}}}"}
        self._add_stage_node("score", "message", "draft.score", text=self._get_phrase("draft.scoreText", **values))

    def _add_hand_in(self, stage: Stage) -> None:
        work, files = f"{self._id}_work", f"{self._id}_files"
        self._add_node(
            self._id,
            "form",
            self._title,
            prompt=f"{self._describe_stage(with_answers=False)}\n\n{self._get_phrase('draft.handInText')}",
            fields={
                work: {"type": "string", "label": self._get_phrase("draft.work"), "required": False},
                files: {"type": "files", "label": self._get_phrase("draft.files"), "required": False},
            },
        )
        branch = {
            "label": self._get_phrase("draft.handedIn"),
            "if": f'state.{work}.trim() != "" || size(state.{files}) > 0',
        }
        self._add_stage_node("check", "condition", "draft.hasWork", branches=[branch], **{"else": self._id})
        # The work is recorded before a model is called, so that a failed call cannot lose it.
        self._open_outputs = [(branch, "next")]
        file_texts = f'state.{files}.map(file, "**" + file.name + "**\\n\\n" + file.text).join("\\n\\n")'
        record = {self._title: f"{{{{ state.{work} }}}}\n\n{{{{ {file_texts} }}}}"}
        self._add_stage_node("record", "pass", "draft.handedIn", record=record)
        self._add_stage_node("feedback", "llm", "draft.feedback", prompt=self._build_prompt("draft.handInPrompt"))

    def _add_report(self, stage: Stage) -> None:
        text = "{{ state.report }}" + "\n\n{{ state.results }}" * ("results" in self._variables)
        prompt = self._build_prompt("draft.reportPrompt")
        self._add_node(
            self._id, "llm", self._title, prompt=prompt, show="hidden", save_as="report", record={self._title: text}
        )
