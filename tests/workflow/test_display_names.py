from lessonflow.languages import Phrase
from lessonflow.workflow.display_names import get_key_title
from support.workflows import SCHEMA_KEYS


def test_every_key_has_a_title_in_each_language():
    keys = SCHEMA_KEYS - {"type", "format", "nodes", "layout"}
    assert [key for key in keys if not isinstance(get_key_title(key), Phrase)] == []
