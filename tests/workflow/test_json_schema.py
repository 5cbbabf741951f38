import json

import jsonschema
import pytest
import yaml

import lessonflow as lf
from lessonflow.workflow.json_schema import build_json_schema
from support.lab import ROOT

SHORT_FORMS = """
name: 2027
tools: recording, web_search
nodes:
  1: {type: start, next: 2}
  2: {type: evaluate, fields: {a: number, b: , c: {type: enum, values: "x, y"}}, compute: {n: 0}}
"""


def list_schema_errors(text):
    data = json.loads(json.dumps(yaml.safe_load(text)))
    return list(jsonschema.Draft202012Validator(build_json_schema()).iter_errors(data))


@pytest.mark.parametrize("path", sorted(ROOT.glob("presets/*.yaml")))
def test_presets_match_the_schema(path):
    assert list_schema_errors(lf.load(path).text) == []


def test_schema_accepts_shorthands_and_rejects_typos():
    assert list_schema_errors(SHORT_FORMS) == []
    for valid_text, invalid_text in (("evaluate", "evalute"), ("compute", "compte"), ("a: number", "a: numbr")):
        assert list_schema_errors(SHORT_FORMS.replace(valid_text, invalid_text))


def test_the_published_schema_is_current():
    jsonschema.Draft202012Validator.check_schema(build_json_schema())
    assert json.loads((ROOT / "docs/workflow.schema.json").read_bytes()) == build_json_schema()
