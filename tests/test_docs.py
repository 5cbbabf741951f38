import inspect
import pkgutil
import re
import runpy

import pytest

import lessonflow as lf
from support.lab import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def collect_examples(language):
    """A Python block that does not import lessonflow continues the block before it."""
    parameters = []
    for page in PAGES:
        examples = []
        for code in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL):
            is_continuation = language == "python" and "import lessonflow" not in code
            examples.append(examples.pop() + code if is_continuation else code)
        parameters += [pytest.param(example, id=page.name) for example in examples]
    return parameters


@pytest.mark.parametrize("code", collect_examples("python"))
def test_python_examples_run(code):
    namespace = {}
    exec(code, namespace)
    assert namespace["lf"] is lf


@pytest.mark.parametrize("text", collect_examples("yaml"))
def test_workflow_examples_have_no_problems(text):
    assert lf.Workflow(text).check() == []


def get_anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_link_targets_exist(page):
    links = re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)", re.sub(r"`[^`\n]*`", "", page.read_text()))
    targets = [(page.parent / name if name else page, anchor) for name, anchor in links]
    assert [file for file, _ in targets if not file.exists()] == []
    assert [anchor for file, anchor in targets if anchor and anchor not in get_anchors(file)] == []


def test_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_api_reference_is_up_to_date():
    reference = runpy.run_path(ROOT / "scripts/generate_api_reference.py")["generate_reference"]()
    is_up_to_date = (ROOT / "docs/api.md").read_text(encoding="utf-8") == reference
    assert is_up_to_date, "Run python scripts/generate_api_reference.py"


def test_api_reference_names_no_internal_module():
    module_names = {module.name for module in pkgutil.iter_modules(lf.__path__)}
    referenced_names = set(re.findall(r"\blessonflow\.(\w+)", (ROOT / "docs/api.md").read_text(encoding="utf-8")))
    assert referenced_names & module_names == set()


def test_jupyter_can_show_the_signature_of_every_public_function_and_method():
    exports = [getattr(lf, name) for name in lf.__all__]
    classes = filter(inspect.isclass, exports)
    members = [member for cls in classes for name, member in vars(cls).items() if name == "__init__" or name[0] != "_"]
    signatures = [inspect.signature(function) for function in filter(inspect.isfunction, (*exports, *members))]
    assert len(signatures) > 50
