import inspect

import pytest

import lessonflow as lf
from lessonflow._util import background
from lessonflow.serving.served_class import ClassOptions
from lessonflow.serving.service import ClassService
from lessonflow.serving.web.server import ClassServer
from support.lab import find_free_port
from support.served import TabClient


class BlockingProxy:
    """Wraps `target` so that its coroutine methods run on the background loop and block until they return."""

    def __init__(self, target):
        self.target = target

    def __getattr__(self, name):
        attribute = getattr(self.target, name)
        if inspect.iscoroutinefunction(attribute):
            return lambda *args, **keywords: background.run_blocking(attribute(*args, **keywords))
        return attribute


class ServerHarness:
    def __init__(self):
        self.tabs, self.server = [], None

    def serve(self, flows, model=None, server_options=None, *, class_name=None, **options):
        """Replace the running server. Each workflow is a `Workflow` or YAML text."""
        self.stop()
        self.server = ClassServer(ClassService(), port=find_free_port(), **(server_options or {}))
        self.assign(flows, model, class_name=class_name, **options)
        background.run_blocking(self.server.start())
        self.link = self.server.link
        return self.server

    def assign(self, flows, model=None, *, class_name=None, name=None, publish=False, **options):
        """Add an assignment to the running server. New tabs open that one."""
        flows = [
            lf.Workflow(flow) if isinstance(flow, str) else flow
            for flow in (flows if isinstance(flows, list) else [flows])
        ]
        service = self.server.service
        assignment = service.add_workflows(flows, class_name, name, ClassOptions(model, **options), publish=publish)
        self.served_class = service.classes[assignment.class_id]
        self.link = next(iter(self.server.list_links(assignment.id)), None)
        return self.link

    def connect(self, same_browser_as=None, link=None, **options):
        """Return a tab that has not opened its page yet."""
        client = TabClient(link or self.link, same_browser_as and same_browser_as.cookies, **options)
        self.tabs.append(tab := BlockingProxy(client))
        return tab

    def open_tab(self, same_browser_as=None, link=None, **options):
        """Open a tab in a new browser, or in the browser of the tab `same_browser_as`."""
        (tab := self.connect(same_browser_as, link, **options)).open()
        return tab

    def add_learner(self, name, *texts, link=None):
        tab = self.open_tab(link=link)
        tab.call_action("_set_name", name)
        tab.answer(*texts)
        return tab

    def stop(self):
        while self.tabs:
            self.tabs.pop().close()
        if self.server:
            background.run_blocking(self.server.stop())


@pytest.fixture
def harness():
    yield (harness := ServerHarness())
    harness.stop()
