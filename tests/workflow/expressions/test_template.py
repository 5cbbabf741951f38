from lessonflow.workflow.expressions.template import render_template


def test_inserted_value_is_not_expanded_again():
    state = {"a": "{{ state.secret }}", "secret": "x"}
    assert render_template("<{{ state.a }}>", {"state": state}) == "<{{ state.secret }}>"


def test_template_formats_values_as_json_for_a_model():
    text = """{{ 7.0 }} {{ 1 < 2 }} {{ ["æ"] }} {{ {"a": {"b": 1}}.a.b }} {{ "}}" + '{{' }} {x}"""
    assert render_template(text, {"state": {}}) == '7 true ["æ"] 1 }}{{ {x}'


def test_template_renders_markdown_for_a_user_and_json_for_a_model():
    variables = {"state": {"goals": ["a", "b"], "marks": [{"goal": "x|y", "is_met": True, "points": 1.5}], "no": []}}
    text = "Mål: {{ state.goals }} ({{ state.no }})\n{{ state.goals }}\nOg:\n\n{{ state.marks }}"
    assert render_template(text, variables, "da") == (
        "Mål: a, b (–)\n- a\n- b\n\nOg:\n\n| Goal | Is met | Points |\n| --- | --- | --- |\n| x\\|y | Ja | 1,5 |"
    )
    assert render_template("{{ state.goals }}", variables) == '["a", "b"]'
