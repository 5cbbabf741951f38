"""A workflow as a read-only ipycytoscape widget."""

from collections.abc import Mapping
from typing import Any

import ipycytoscape

from lessonflow.workflow.definition import Definition
from lessonflow.workflow.display_names import get_node_display_name
from lessonflow.workflow.nodes import Output
from lessonflow.workflow.rendering.layout import compute_positions

_STYLE = [
    {
        "selector": "node",
        "style": {
            "shape": "round-rectangle",
            "width": 160,
            "height": 44,
            "background-color": "data(colour)",
            "color": "#fff",
            "label": "data(label)",
            "font-size": 14,
            "text-valign": "center",
            "text-wrap": "ellipsis",
            "text-max-width": 150,
        },
    },
    {
        "selector": "edge",
        "style": {
            "curve-style": "bezier",
            "width": "data(width)",
            "line-style": "data(line)",
            "line-color": "#94a3b8",
            "target-arrow-color": "#94a3b8",
            "target-arrow-shape": "triangle",
            "label": "data(label)",
            "font-size": 12,
            "text-background-color": "#fff",
            "text-background-opacity": 1,
        },
    },
]


def build_graph_widget(definition: Definition, traffic: Mapping[tuple[str, str], int] | None = None) -> Any:
    """Build the widget. With `traffic`, each edge is labelled with its traversal count."""

    def build_edge_data(name: str, output: Output) -> dict[str, Any]:
        if traffic is None:
            return {"label": str(output.label), "width": 2, "line": "solid"}
        count = traffic.get((name, output.name), 0)
        width = 1.5 + 6 * count / max(traffic.values(), default=1)
        return {"label": f"{output.label} {count}".strip(), "width": width, "line": "solid" if count else "dashed"}

    # Built from objects, as the JSON loader exceeds Jupyter's message rate limit on a large graph.
    # Labels are drawn on the canvas and no tooltips are set, since those are raw HTML.
    nodes = [
        ipycytoscape.Node(
            data={
                "id": name,
                "label": str(get_node_display_name(definition, name)),
                "colour": definition.nodes[name].colour,
            },
            position={"x": x, "y": y},
            grabbable=False,
        )
        for name, (x, y) in compute_positions(definition).items()
    ]
    edges = [
        ipycytoscape.Edge(data={"source": name, "target": output.target, **build_edge_data(name, output)})
        for name, node in definition.nodes.items()
        for output in node.get_outputs()
        if output.target in definition.nodes
    ]
    widget = ipycytoscape.CytoscapeWidget(cytoscape_layout={"name": "preset"}, cytoscape_style=_STYLE)
    widget.graph.add_nodes(nodes)
    widget.graph.add_edges(edges, directed=True, multiple_edges=True)
    return widget
