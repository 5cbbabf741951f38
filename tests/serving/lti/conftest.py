import asyncio
import time
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import aiohttp
import pytest
import requests
from bs4 import BeautifulSoup

import lessonflow as lf
from lessonflow._util import background
from lessonflow.engine import Store
from lessonflow.serving.lti import deliveries, sender
from lessonflow.serving.lti.keys import KEY_VARIABLE
from lessonflow.serving.lti.platforms import PlatformRecords
from lessonflow.serving.lti.site import LtiSite
from lessonflow.serving.served_class import ClassOptions
from lessonflow.serving.service import ClassService
from lessonflow.serving.web.server import ClassServer
from support.lab import find_free_port
from support.lti_platform import Platform, get_private_key
from support.served import TabClient

QUIZ = """
format: 3
name: Halves
watch: {}
nodes:
  start: {type: start, wait: false, next: first}
  first: {type: question, text: "1/2 + 1/4?", answer_type: number, answer: 3/4, points: 2, next: second}
  second: {type: question, text: "1/2 of 8?", answer_type: number, answer: "4", next: end}
  end: {type: end, message: Done}
"""


class LtiTab(TabClient):
    """The page of a launch. It has a session token instead of cookies."""

    def __init__(self, link, session):
        super().__init__(link)
        self.session = session

    async def connect(self):
        self.http_session, self.learner = aiohttp.ClientSession(), None
        self.socket = await self.http_session.ws_connect(self.link / "chat/", protocols=["lessonflow", self.session])
        self._reader_task = asyncio.create_task(self._read_frames(self.socket))
        await self.wait_until(lambda: self.learner)

    def answer_questions(self, *texts):
        for text in texts:
            background.run_blocking(self.wait_until(lambda: self.request))
            assert background.run_blocking(self.send_message(text)) is None


def parse_page(response):
    return BeautifulSoup(response.text, "html.parser")


class Tool:
    """A server with LTI, and the requests that a browser would make to it."""

    def __init__(self, platform):
        self.platform, self.port, self.server, self.tabs = platform, find_free_port(), None, []
        self.url, self.store = f"http://127.0.0.1:{self.port}/school/", Store.open(None)
        self.platforms = PlatformRecords(self.store)

    def start(self, workflow=QUIZ, model=lambda request: "Go on"):
        Path("quiz.yaml").write_text(workflow)
        service, options = ClassService(), ClassOptions(model)
        service.add_workflows([lf.load("quiz.yaml")], "Catalogue", None, options)
        service.add_external_classes(options)
        self.server = ClassServer(service, port=self.port, base_url="school")
        LtiSite(self.server, self.url).add_routes()
        background.run_blocking(self.server.start())
        return self

    def stop(self):
        while self.tabs:
            background.run_blocking(self.tabs.pop().close())
        if self.server:
            background.run_blocking(self.server.stop())

    def register(self, invitation=None, platform=None, **options):
        url = f"{self.url}lti/register/{invitation or self.platforms.create_invitation()}"
        return requests.get((platform or self.platform).get_registration_url(url), **options)

    def create_launch(self, *arguments, platform=None, **options):
        """Log in, and return the form values that the platform would post."""
        platform = platform or self.platform
        authorization_url = parse_page(requests.get(platform.get_login_url(*arguments, **options))).main["data-url"]
        return platform.create_launch(dict(parse_qsl(urlsplit(authorization_url).query)))

    def post_launch(self, values):
        return requests.post(f"{self.url}lti/launch", values, headers={"Origin": self.platform.url})

    def list_choices(self, platform=None):
        page = parse_page(self.post_launch(self.create_launch("Tess Teacher", "staff", platform=platform)))
        return {form.h2.text: form for form in page.find_all("form")}

    def add_link(self, platform=None):
        (form,) = self.list_choices(platform).values()
        requests.post(form["action"], {"JWT": form.input["value"]}).raise_for_status()
        return self

    def launch(self, user, role="student", course="7b", link=0, platform=None):
        """Return the URL of the chat page, and the session token."""
        values = self.create_launch(user, role, course, link, platform=platform)
        main = parse_page(self.post_launch(values)).main
        return f"{self.url}lti/{main['data-url']}", main["data-session"]

    def connect(self, url, session):
        self.tabs.append(tab := LtiTab(url, session))
        background.run_blocking(tab.connect())
        return tab

    def open_tab(self, *arguments, **options):
        return self.connect(*self.launch(*arguments, **options))

    @staticmethod
    def wait_until(condition):
        deadline = time.monotonic() + 60
        while not (result := condition()):
            assert time.monotonic() < deadline, "The condition was not met within 60 s."
            time.sleep(0.02)
        return result


@pytest.fixture
def platform():
    yield (platform := Platform())
    platform.stop()


@pytest.fixture
def tool(platform, monkeypatch):
    """Not started yet."""
    monkeypatch.setenv(KEY_VARIABLE, get_private_key("tool"))
    monkeypatch.setattr(sender, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(deliveries, "MAX_RETRY_SECONDS", 0.05)
    yield (tool := Tool(platform))
    tool.stop()


@pytest.fixture
def linked_tool(tool):
    """Registered, with the quiz as link 0."""
    tool.start().register().raise_for_status()
    return tool.add_link()
