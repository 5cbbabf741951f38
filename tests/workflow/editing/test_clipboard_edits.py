import pytest

import lessonflow as lf

SOURCE_WORKFLOW = """\
images: [number line.png, line.png, unused.png]
variables: {ladder: ["Look: ![A line](line.png)"], tries: 0, unrelated: 1}
nodes:
  start: {type: start, next: each}
  each: {type: loop, items: state.ladder, save_as: hint, next: show, on_done: end}
  show:
    type: message
    text: "{{ state.hint }} ![Numbers](number%20line.png)"
    compute: {tries: state.tries + 1}
    wait: true
    next: each
  end: {type: end, message: "{{ state.unrelated }} {{ unfinished"}
groups:
  hints: {label: Hints, nodes: [each, show]}
"""


@pytest.fixture
def source():
    return lf.Workflow(SOURCE_WORKFLOW)


def test_pasted_nodes_bring_their_variables_images_and_group(source):
    flow = lf.load("blank")
    flow.paste(source.copy_nodes("each", "show"))
    flow.connect("start", "each")
    flow.connect("each", "end", "on_done")
    definition = flow.version.definition
    assert definition.variables == {"ladder": ["Look: ![A line](line.png)"], "tries": 0}
    assert definition.images == ("number line.png", "line.png")
    assert [(group.label, group.nodes) for group in definition.groups.values()] == [("Hints", ("each", "show"))]
    assert flow.version.problems == []


def test_paste_keeps_the_value_of_an_existing_variable(source):
    flow = lf.load("blank")
    flow.configure(variables={"tries": 5})
    flow.paste(source.copy_nodes("show"))
    assert (flow.version.definition.variables, flow.version.definition.groups) == ({"tries": 5}, {})


def test_node_with_a_syntax_error_is_copied(source):
    assert source.duplicate("end") == ["end_2"]


def test_duplicate_joins_the_group_or_gets_a_copy_of_it(source):
    source.duplicate("each", "show")
    source.duplicate("show")
    groups = {group.label: group.nodes for group in source.version.definition.groups.values()}
    assert groups == {"Hints": ("each", "show", "show_3"), "Hints 2": ("each_2", "show_2")}
