import pytest

from lessonflow._util.redaction import format_exception, redact_secrets


@pytest.mark.parametrize(
    ("variable", "value", "text"),
    [
        ("POSTGRES_PASSWORD", "postgres", "Postgres, or postgres, is a database. Run psql -U postgres."),
        ("OPENAI_API_KEY", "anything", "Ask me anything."),
        ("PYTHON_KEYRING_BACKEND", "keyring.backends.fail", "It uses keyring.backends.fail."),
        ("SSH_KEY_PATH", "/home/ada/keys", "Look in /home/ada/keys."),
        ("SOME_API_KEY", "0123456789", "Bearer Token has expired"),
    ],
)
def test_ordinary_text_is_not_redacted(monkeypatch, variable, value, text):
    monkeypatch.setenv(variable, value)
    assert redact_secrets(text) == text


@pytest.mark.parametrize(
    ("variable", "value", "template"),
    [
        ("PGPASSWORD", "postgres", "PGPASSWORD={}"),
        ("PGPASSWORD", "postgres", '{{"user": "postgres", "password": "{}"}}'),
        ("PGPASSWORD", "postgres", "postgres://postgres:{}@localhost"),
        ("PGPASSWORD", "postgres7", "It is {}."),
        ("SMTP_PASSWORD", "qwhzkdmvbrtpxlna", "It is {}."),
        ("AWS_SECRET_ACCESS_KEY", "wJalrXUtnFEMI", "It is {}."),
        ("AWS_BEARER_TOKEN_BEDROCK", "0123456789", "id{}x"),
    ],
)
def test_a_secret_is_redacted(monkeypatch, variable, value, template):
    monkeypatch.setenv(variable, value)
    assert redact_secrets(template.format(value), match_formats=False) == template.format("[hidden]")


def test_an_unknown_bearer_token_is_redacted():
    assert redact_secrets("Authorization: Bearer abc.def-123") == "Authorization: Bearer [hidden]"


def test_a_secret_that_contains_another_is_redacted_completely(monkeypatch):
    monkeypatch.setenv("FIRST_KEY", "01234567")
    monkeypatch.setenv("SECOND_KEY", "01234567-and-89")
    assert redact_secrets("01234567-and-89") == "[hidden]"


def test_an_error_is_redacted_before_it_is_truncated(monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", key := "0123456789abcdefghij")
    assert format_exception(OSError("." * 980 + key)).endswith(".[hidden]")
