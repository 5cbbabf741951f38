import re
import sys

import pytest

from support.lab import ROOT, Lab, PageCache, launch_chromium
from support.scripted import respond_as_tutor
from support.studio import Chat, Editor


@pytest.fixture(scope="package")
def lab(tmp_path_factory, provider_server):
    environment = provider_server.environment | {"LESSONFLOW_MODEL": "openai/gpt-4o-mini"}
    lab = Lab(tmp_path_factory.mktemp("lab"), environment, forks_kernels=sys.platform == "linux")
    yield lab
    lab.close()


@pytest.fixture(scope="package")
def context():
    with launch_chromium() as browser:
        yield browser.new_context(viewport={"width": 1366, "height": 768})


@pytest.fixture(scope="package")
def page_cache(context):
    return PageCache(context)


@pytest.fixture
def page(page_cache, lab, request):
    page, failure_count = page_cache.acquire_page(), request.session.testsfailed
    yield page
    page.screenshot(path=ROOT / "test-results" / f"{request.node.name}.png")
    errors = list(page_cache.errors)
    page_cache.release_page(has_failed=request.session.testsfailed > failure_count)
    lab.stop_kernels()
    assert errors == []


@pytest.fixture
def start_notebook(lab, page, provider, request):
    """Open a notebook in a directory of its own, and run `code` in its first cell."""
    provider.respond = respond_as_tutor

    def open_and_run(code, *more_cells, files=None):
        directory = lab.root / re.sub(r"\W", "", request.node.name)[-40:]
        directory.mkdir()
        for name, content in (files or {}).items():
            (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        notebook = lab.open_notebook(
            page, f"{directory.name}/test.ipynb", f"import lessonflow as lf\n{code}", *more_cells
        )
        notebook.run_cell(0)
        page.locator(".lf > *").first.wait_for()
        page.locator(".lf").first.evaluate("widget => widget.scrollIntoView({ block: 'center' })")
        return notebook

    return open_and_run


@pytest.fixture
def editor(page):
    return Editor(page)


@pytest.fixture
def chat(page):
    return Chat(page)
