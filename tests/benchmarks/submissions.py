"""Time reading submissions and building the roster: python tests/benchmarks/submissions.py [LEARNER_COUNT ...]

Half the learners are in a Moodle zip with 300 words each, and half in a forms export with 20 answers each.
"""

import random
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from lessonflow.submissions import Roster, read_submission_files
from support import samples


def generate_uploads(learner_count):
    rng = random.Random(0)

    def generate_words(count):
        return " ".join("".join(rng.choices("aeioulmnrst", k=6)) for _ in range(count))

    names = [generate_words(2).title() for _ in range(learner_count)]
    files = {
        f"{name}_{index}_assignsubmission_file_/a.txt": f"{name}\n{generate_words(300)}"
        for index, name in enumerate(names[::2])
    }
    rows = [
        ["Name", *(f"Q{index}" for index in range(20))],
        *([name, *(generate_words(15) for _ in range(20))] for name in names[1::2]),
    ]
    return {"class.zip": samples.build_zip(**files), "class.csv": "\n".join(map(",".join, rows)).encode()}


def time_call(function):
    start_time = time.perf_counter()
    return function(), time.perf_counter() - start_time


def measure_submissions(learner_count):
    uploads = generate_uploads(learner_count)
    files, read_seconds = time_call(
        lambda: [file for name, data in uploads.items() for file in read_submission_files(name, data)]
    )
    _, roster_seconds = time_call(lambda: Roster(files))
    roster, rebuild_seconds = time_call(lambda: Roster(files, {"leave_out": {"class.csv, row 2": True}}))
    records, records_seconds = time_call(roster.to_records)
    assert len(records) == learner_count - 1
    return f"| {learner_count:,} | {read_seconds:.2f} s | {roster_seconds * 1000:.0f} ms | {rebuild_seconds * 1000:.0f} ms | {records_seconds:.2f} s |"


if __name__ == "__main__":
    measure_submissions(10)
    print("| Learners | Reading | The roster | After a decision | Blind records |\n|---|---|---|---|---|")
    for learner_count in map(int, sys.argv[1:] or [300]):
        print(measure_submissions(learner_count))
