from support.typescript import generate_all_files


def test_generated_typescript_is_up_to_date():
    expected_texts = generate_all_files()
    outdated_paths = [str(path) for path, text in expected_texts.items() if path.read_text() != text]
    assert (bool(expected_texts), outdated_paths) == (True, []), "Run: PYTHONPATH=tests python -m support.typescript"
