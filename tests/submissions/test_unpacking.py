"""Reading directories and zip archives."""

import io
import zipfile
from pathlib import Path

import pytest

import lessonflow as lf
from lessonflow.submissions import Submissions, read_submission_files, unpacking
from support.rosters import get_learner_texts, zip_files


def test_directories_nested_zips_and_library_files_are_read(tmp_path):
    for name in ("7a/Ada/essay.txt", "7a/Bo/essay.txt", "7a/Bo/.DS_Store", "late/Di.txt"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"Answer {len(name)}")
    Path("7a/Cy Young.zip").write_bytes(zip_files({"page 10.txt": "Ten", "page 2.txt": "Two"}))
    Path("7a/Eve").mkdir()
    roster = Submissions(["7a", Path("late/Di.txt"), lf.Library().add("Fay.txt", b"Hi")]).roster()
    assert [learner.name for learner in roster.pupils] == ["Ada", "Bo", "Cy Young", "Eve", "Di", "Fay"]
    assert (roster.questions, roster.pupils[2].text) == ([], "[part 1]\nTwo\n\n[part 2]\nTen")
    assert [learner.name for learner in Submissions(["7a/Ada/essay.txt", "7a/Bo/essay.txt"]).roster().pupils] == [
        "Ada",
        "Bo",
    ]
    with pytest.raises(lf.FileError, match=r"gone\.zip cannot be opened"):
        Submissions("gone.zip").roster()


@pytest.mark.parametrize("encoding", ["utf-8", "cp850"])
def test_zip_entry_names_without_a_declared_encoding_are_decoded(encoding):
    name = "Søren".encode(encoding)
    data = zip_files({"x" * len(name) + ".txt": "Yes."}).replace(b"x" * len(name), name)
    assert list(get_learner_texts({"a.zip": data})) == ["Søren"]


def test_zip_that_exceeds_a_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_TOTAL_BYTES", 1500)
    inner_zip = zip_files({"a.txt": "x" * 1000})
    with pytest.raises(lf.FileError, match=r"all\.zip has more than 1,500 bytes when unpacked"):
        read_submission_files("all.zip", zip_files({"a.zip": inner_zip, "b.zip": inner_zip}))
    with pytest.raises(lf.FileError, match="more than 10,000 files"):
        read_submission_files("all.zip", zip_files({f"{number}.txt": "" for number in range(10_001)}))
    nested_zip = zip_files({"b.zip": zip_files({"c.zip": zip_files({"d.zip": zip_files({})})})})
    assert "too many zip files" in read_submission_files("a.zip", nested_zip)[0].problem


def test_duplicate_zip_entries_are_both_kept():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive, pytest.warns(UserWarning, match="Duplicate"):  # noqa: PT031
        archive.writestr("Emma.txt", "One")
        archive.writestr("Emma.txt", "Two")
    assert get_learner_texts({"a.zip": file.getvalue()}, answers={"same": "apart"}) == {
        "Emma": ("", "One"),
        "Emma (2)": ("", "Two"),
    }
