import xml.etree.ElementTree as ET

import lessonflow as lf
from support.workflows import FORMAT_1_LESSON


def test_svg_escapes_labels():
    lesson = lf.Workflow(FORMAT_1_LESSON)
    lesson.update_node("ask", label="<script>\x07&")
    texts = [element.text for element in ET.fromstring(lesson._repr_svg_()).findall(".//{*}text")]
    assert {"<script> &", "Triage: topic", "yes", "limit"} <= set(texts)
