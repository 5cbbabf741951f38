"""A run as a notebook that replays with no model."""

import re
from os import PathLike
from pathlib import Path
from typing import Any

from lessonflow._util.disk import write_atomically
from lessonflow.engine.views.run_snapshot import RunSnapshot
from lessonflow.files.reading import wrap_file_errors
from lessonflow.workflow.rendering.svg import render_svg


def _format_code_block(text: str, language: str = "text") -> str:
    """Fence `text`, so that no Markdown, HTML or image in it is rendered."""
    fence = "`" * max([3, *(len(backticks) + 1 for backticks in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def write_notebook(run: RunSnapshot, recording: str, path: str | PathLike[str]) -> Path:
    import nbformat

    v4: Any = nbformat.v4
    definition = run.version.definition
    transcript = [_format_code_block(f"{message.role} ({message.node})\n\n{message.text}") for message in run.messages]
    cells = [
        v4.new_markdown_cell(
            "# A recorded run\n\nRunning this notebook calls no model, and needs no key.\n\n"
            f"{_format_code_block(definition.name)}"
        ),
        v4.new_code_cell(f"RECORDING = {recording!r}", metadata={"jupyter": {"source_hidden": True}}),
        v4.new_code_cell(
            "import lessonflow as lf\n\nrun = lf.replay(RECORDING)\nrun.flow",
            outputs=[
                v4.new_output(
                    "execute_result", {"image/svg+xml": render_svg(definition), "text/plain": definition.name}
                )
            ],
        ),
        v4.new_markdown_cell(f"## Workflow\n\n{_format_code_block(run.version.text, 'yaml')}"),
        v4.new_markdown_cell("\n\n".join(["## Transcript", *transcript])),
        v4.new_markdown_cell("## Steps\n\nRun a cell for the step's request too."),
    ]
    for step in run.steps:
        summary = f"{step.node}: {step.status}\n{step.error or ('' if step.output is None else step.output)}"
        cells.append(
            v4.new_code_cell(
                f"run.steps[{step.index}]", outputs=[v4.new_output("execute_result", {"text/plain": summary})]
            )
        )
    kernel_spec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    target = Path(path)
    with wrap_file_errors(target.name):
        notebook = v4.new_notebook(cells=cells, metadata={"kernelspec": kernel_spec})
        write_atomically(target, v4.writes(notebook).encode(), private=True)
    return target
