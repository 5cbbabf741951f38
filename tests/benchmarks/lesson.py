"""Simulate five learners in the Lesson assistant: python tests/benchmarks/lesson.py DIALOGUES [MODEL]

DIALOGUES is MathDial's test set as JSON Lines. Each learner's profile and misconception come from one dialogue.
"""

import json
import sys
from pathlib import Path

import lessonflow as lf

if __name__ == "__main__":
    dialogues = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
    learners = [
        lf.Learner(
            dialogue["student_profile"].split()[0],
            f"{dialogue['student_profile']} Your usual mistake: {dialogue['teacher_described_confusion']}.",
            script=["I need help with maths word problems. My level is basic."],
        )
        for dialogue in {dialogue["student_profile"].split()[0]: dialogue for dialogue in dialogues}.values()
    ][:5]
    report = lf.simulate("lesson-assistant", learners, max_turns=12, model=(sys.argv[2:] or [None])[0], concurrency=1)
    table = report.to_pandas()[["learner", "outcome", "node", "turns", "loops", "error"]]
    table["mastered"] = [len(report.run(index).state.mastered) for index in table.index]
    print(table.to_string(), report, sep="\n")
