from pathlib import Path

import pytest

import lessonflow as lf
from support.scripted import ScriptedModel, build_workflow
from support.studies import NODES, ConstantModel, run_study


def test_a_model_function_is_cached_only_if_it_has_a_version():
    for _ in range(2):
        assert list(run_study(models=[ConstantModel(1), ConstantModel(0)]).summary().accuracy) == [1, 0]
    first, same, edited = ConstantModel(1, "1"), ConstantModel(1, "1"), ConstantModel(0, "2")
    assert [run_study(model=model).summary().accuracy[0] for model in (first, same, edited)] == [1, 1, 0]
    assert (first.call_count, same.call_count, edited.call_count) == (2, 0, 2)
    with pytest.raises(lf.CaseError, match="version of its own"):
        run_study(models=[ConstantModel(1, "3"), ConstantModel(0, "3")])


def test_a_malformed_reply_is_not_cached():
    model = ScriptedModel(mark="Sure! Here is my mark.", judge="I would rather not.")
    model.version = 1
    assert run_study(model=model).summary().errors[0] == 2
    model.answers["mark"] = {"score": 1}
    assert list(run_study(model=model, rubrics=["guides"]).summary().errors) == [0, 2]
    model.answers["judge"] = {"reason": "Yes.", "met": "yes"}
    assert list(run_study(model=model, rubrics=["guides"]).summary().errors) == [0, 0]


def test_deleting_a_run_erases_its_cached_replies_from_disk():
    run = build_workflow(NODES).start(ScriptedModel(mark={"score": 1}), store="class.db")
    run.send("a secret")
    run.close()
    model = ScriptedModel(mark={"score": 1}, judge={"reason": "It says QUOTED.", "met": "yes"})
    model.version = 1

    def is_reply_on_disk():
        return any(b"QUOTED" in path.read_bytes() for path in Path().rglob("*.db*") if path.is_file())

    run_study(lf.runs("class.db"), model, rubrics=["guides"])
    assert is_reply_on_disk()
    lf.delete_run(run.id, "class.db")
    assert not is_reply_on_disk()
