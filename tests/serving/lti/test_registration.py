import json
import socket
from pathlib import Path

import pytest
import requests
from click.testing import CliRunner

from lessonflow.serving.lti import client
from lessonflow.serving.lti.command import lti
from lessonflow.serving.lti.keys import KEY_VARIABLE, ToolKey
from lessonflow.serving.lti.platforms import LtiError, get_origin
from support.lti_platform import TOOL_CONFIGURATION


def run_command(*arguments):
    return CliRunner().invoke(lti, arguments, catch_exceptions=False).stdout.strip()


def test_an_invitation_registers_one_platform(tool, platform):
    invitation = run_command("invite", tool.start().url).removeprefix(f"{tool.url}lti/register/")
    assert "dynamic registration" in requests.get(f"{tool.url}lti/register/{invitation}").text
    response = tool.register(invitation, headers={"Referer": "https://school.example/accounts/1"})
    assert "is registered" in response.text
    (registered,) = tool.platforms.list_platforms()
    assert registered.deployment_ids == {"deployment-1"}
    assert registered.list_origins() == [platform.url, "https://school.example"]
    assert platform.tool[TOOL_CONFIGURATION]["claims"] == ["iss", "sub", "name"]
    platform.requested_paths.clear()
    for token in (invitation, "guessed"):
        assert "used or expired" in tool.register(token).text
    assert platform.requested_paths == []


def test_a_failed_registration_names_the_cause_and_keeps_the_invitation(tool, platform, monkeypatch):
    invitation, configuration = tool.start().platforms.create_invitation(), platform.handle_configuration()
    for handler_name, reply, cause in [
        ("handle_configuration", configuration | {"issuer": "https://other.example"}, "another issuer"),
        ("handle_configuration", "<p>Log in", "invalid message"),
        ("handle_register", 401, "HTTP 401"),
        ("handle_register", {}, "invalid message"),
    ]:
        with monkeypatch.context() as context:
            context.setattr(platform, handler_name, lambda *_, reply=reply: reply)
            assert cause in tool.register(invitation).text
    assert tool.register(invitation).ok
    assert "already registered" in tool.register().text
    assert len(tool.platforms.list_platforms()) == 1


def test_a_platform_is_added_extended_and_removed_by_hand(tool, platform):
    lti_url = f"{tool.start().url}lti/"
    platform.tool = {
        "initiate_login_uri": f"{lti_url}login",
        "redirect_uris": [f"{lti_url}launch"],
        "jwks_uri": f"{lti_url}keys",
        TOOL_CONFIGURATION: {"target_link_uri": f"{lti_url}launch"},
    }
    platform_id = run_command(
        *("add", "--issuer", platform.url, "--client-id", "client-1", "--deployment", "other"),
        *("--authorization-url", f"{platform.url}/authorize", "--token-url", f"{platform.url}/token"),
        *("--key-set-url", f"{platform.url}/keys"),
    )
    assert f"lti allow {platform_id}" in tool.post_launch(tool.create_launch("Tess", "staff")).text
    run_command("allow", platform_id, "--deployment", "deployment-1")
    assert "deployments: deployment-1, other" in run_command("list")
    url, session = tool.add_link().launch("Ada")
    run_command("remove", platform_id, "--yes")
    assert "is not registered" in requests.get(platform.get_login_url("Ada", link=0)).text
    with pytest.raises(ConnectionError):
        tool.connect(url, session)


def test_the_key_is_created_once_and_kept_in_the_users_configuration(monkeypatch):
    key_set = ToolKey().key_set
    assert ToolKey().key_set == key_set
    assert set(key_set["keys"][0]) == {"kty", "kid", "alg", "use", "n", "e"}
    assert "PRIVATE KEY" in json.loads(Path(".config/config.json").read_text())["in_file"][KEY_VARIABLE]
    monkeypatch.setenv(KEY_VARIABLE, "not a key at all")
    with pytest.raises(LtiError, match="RSA private key"):
        ToolKey()


def test_a_request_times_out_and_a_public_tool_makes_none_to_loopback(platform, monkeypatch):
    monkeypatch.setattr(client, "REQUEST_TIMEOUT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent_server, pytest.raises(LtiError, match="ReadTimeout"):
        client.PlatformSession(platform.url).get(f"http://127.0.0.1:{silent_server.getsockname()[1]}")
    with pytest.raises(LtiError, match="public HTTPS URL"):
        client.PlatformSession("https://tool.example/lti/").get(f"{platform.url}/configuration")
    assert platform.requested_paths == []


@pytest.mark.parametrize("url", ["https://a.example; script-src *", "https://a.example\n", "https://*", "javascript:1"])
def test_an_origin_cannot_add_to_a_header(url):
    assert get_origin(url) == ""
