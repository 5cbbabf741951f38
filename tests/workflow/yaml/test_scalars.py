import lessonflow as lf


def test_variable_type_depends_on_yaml_quoting():
    lesson = lf.Workflow('variables: {a: 3, b: "3", c: [true, "true", 1.5], d: {e: 007, f: no, g: }}')
    expected_variables = {"a": 3, "b": "3", "c": [True, "true", 1.5], "d": {"e": "007", "f": "no", "g": ""}}
    assert repr(lesson.version.definition.variables) == repr(expected_variables)
    swapped = expected_variables | {"a": "3", "b": 3, "c": ["true", True, 1e-7]}
    lesson.configure(variables=swapped)
    assert repr(lf.Workflow(lesson.text).version.definition.variables) == repr(swapped)
