"""The pages that precede the chat. Only `frame_origins` may frame them, and they set no cookie."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from aiohttp import web

from lessonflow.languages import format_phrase, translate

# A login leaves its nonce in sessionStorage, and a launch continues only in the browser tab that has it. This
# replaces the state cookie of OpenID Connect, which a browser blocks in a cross-site frame. Some also deny storage to
# such a frame. The launch is then trusted because only a registered platform can have framed it.
_SCRIPT = """
const main = document.querySelector("main");
const { step, nonce, url, sessionKey, session } = main.dataset;
let storage;
try { storage = sessionStorage } catch {}
if (step === "registered") {
  (opener ?? parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
} else if (step === "login") {
  storage?.setItem(nonce, "login");
  location.replace(url);
} else if (step === "launch" && storage?.getItem(nonce)) {
  storage.removeItem(nonce);
  storage.setItem(sessionKey, session);
  location.replace(url);
} else if (step === "launch" && !storage && parent !== window) {
  location.replace(`${url}#${session}`);
} else {
  main.hidden = false;
}
"""
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
_PAGE = """<!DOCTYPE html>
<html lang="{language}">
<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,"><title>lessonflow</title>
<style>
body {{ margin: 0; background: #fff; color: #1f2328; font: 15px/1.5 system-ui, sans-serif }}
main {{ max-width: 40em; margin: auto; padding: 1.5em; overflow-wrap: anywhere }}
h1 {{ margin: 0 0 .8em; font-size: 1.25em }} h2 {{ margin: 0; font-size: 1em }}
form {{ display: flex; gap: 1em; align-items: center; justify-content: space-between; margin: .6em 0; padding: .8em 1em;
  border: 1px solid #d0d7de; border-radius: 8px }}
form p {{ margin: 0; color: #59636e }}
button {{ flex: none; padding: .45em 1.1em; border: 0; border-radius: 6px; background: #1565c0; color: #fff;
  font: inherit; cursor: pointer }}
</style>
<main{attributes}>{body}</main>
<script type="module">{script}</script>
"""


class Choice(NamedTuple):
    title: str
    description: str
    response_token: str
    """The signed deep linking response that selects it."""


def create_frame_policy(frame_origins: Iterable[str]) -> str:
    return f"frame-ancestors {' '.join(sorted(set(filter(None, frame_origins)))) or "'none'"}"


class PageRenderer(NamedTuple):
    language: str
    frame_origins: Sequence[str]

    def _format_html(self, key: str) -> str:
        return escape(format_phrase(self.language, key))

    def _create_response(self, body: str, status: int = 200, **data: str) -> web.Response:
        """A page that has a `url` to continue to is displayed only if its script does not continue."""
        attributes = "".join(f' data-{name.replace("_", "-")}="{escape(value)}"' for name, value in data.items())
        attributes += " hidden" if "url" in data else ""
        policy = f"default-src 'none'; script-src 'sha256-{_SCRIPT_HASH}'; style-src 'unsafe-inline'; img-src data:"
        headers = {
            "Content-Security-Policy": f"{policy}; base-uri 'none'; {create_frame_policy(self.frame_origins)}",
            "Referrer-Policy": "strict-origin",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
        text = _PAGE.format(language=self.language, attributes=attributes, body=body, script=_SCRIPT)
        return web.Response(text=text, status=status, content_type="text/html", headers=headers)

    def _render_refusal(self, cause_html: str) -> str:
        return f"<h1>{self._format_html('lti.refused')}</h1><p>{cause_html}</p>"

    def render_error(self, error: Exception, status: int) -> web.Response:
        return self._create_response(self._render_refusal(escape(translate(error, self.language))), status)

    def render_registered(self) -> web.Response:
        return self._create_response(f"<p>{self._format_html('lti.registered')}</p>", step="registered")

    def render_login(self, nonce: str, authorization_url: str) -> web.Response:
        return self._create_response("", step="login", nonce=nonce, url=authorization_url)

    def render_launch(self, nonce: str, page_url: str, session_key: str, session: str) -> web.Response:
        body = self._render_refusal(self._format_html("lti.otherTab"))
        return self._create_response(
            body, step="launch", nonce=nonce, url=page_url, session_key=session_key, session=session
        )

    def render_picker(self, return_url: str, choices: Sequence[Choice]) -> web.Response:
        label = self._format_html("lti.add")
        forms = "".join(
            f'<form method="post" action="{escape(return_url)}">'
            f"<div><h2>{escape(choice.title)}</h2>"
            f"<p>{escape(translate(choice.description, self.language))}</p></div>"
            f'<input type="hidden" name="JWT" value="{escape(choice.response_token)}">'
            f'<button aria-label="{label}: {escape(choice.title)}">{label}</button></form>'
            for choice in choices
        )
        empty_state = f"<p>{self._format_html('lti.nothingPublished')}</p>"
        return self._create_response(f"<h1>{self._format_html('lti.choose')}</h1>{forms or empty_state}")
