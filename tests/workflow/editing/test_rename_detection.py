from lessonflow.workflow.editing.rename_detection import detect_renames
from support.workflows import rename_everything


def test_renames_are_detected_from_two_definitions(quiz):
    old_definition = quiz.version.definition
    rename_everything(quiz)
    detected = detect_renames(old_definition, quiz.version.definition)
    assert (detected.nodes, detected.documents) == ({"agree": "again", "ask": "put"}, {"Marks": "My marks"})
    memory = {"questions": [{"text": "Why?"}], "question": {"text": "Why?"}, "score": 2}
    renamed = {"tasks": [{"words": "Why?"}], "task": {"words": "Why?"}, "points": 2}
    assert detected.rename_memory(memory) == renamed
    assert detect_renames(quiz.version.definition, old_definition).rename_memory(renamed) == memory


def test_different_node_or_field_at_the_same_index_is_not_a_rename(quiz):
    old_definition = quiz.version.definition
    quiz.remove_nodes("end")
    quiz.add_node("end", "bye", message="Bye")
    quiz.update_node("mark", fields={"topic": "string"})
    assert not detect_renames(old_definition, quiz.version.definition)
