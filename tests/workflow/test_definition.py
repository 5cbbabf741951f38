import pytest

import lessonflow as lf
from support.workflows import TUTOR


def test_node_model_settings_override_workflow_settings():
    tutor = lf.Workflow(TUTOR + "model_settings: {temperature: 1, seed: 7}")
    tutor.update_node("ask", model_settings={"temperature": 0})
    assert tutor.version.definition.get_model_settings(tutor.nodes["ask"]) == {"temperature": 0, "seed": 7}


@pytest.mark.parametrize("server", ["{command: x, secrets: [sk-123]}", "{url: x, secrets: [A, B]}"])
def test_invalid_server_secrets_are_rejected(server):
    with pytest.raises(lf.WorkflowError, match="secret"):
        lf.Workflow(f"mcp_servers: {{atlas: {server}}}")
