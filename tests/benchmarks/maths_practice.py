"""Count the model calls of learners on the Maths practice preset: python tests/benchmarks/maths_practice.py [LEARNERS]

Each learner has another seed, and answers each typed question wrongly up to twice before answering correctly.
"""

import random
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import lessonflow as lf
from support.scripted import ScriptedModel, solve_maths_practice

if __name__ == "__main__":
    learner_count = int(sys.argv[1]) if sys.argv[1:] else 1000
    flow, model, generator = lf.load("maths-practice"), ScriptedModel(), random.Random(0)
    start_time, reply_count, full_score_count = time.perf_counter(), 0, 0
    for seed in range(learner_count):
        with flow.start(model, ":memory:", seed=seed) as run:
            for node, correct_reply in solve_maths_practice(run.state).items():
                wrong_reply = "1000 cm" if node == "units" else "1000"
                for reply in [wrong_reply] * (0 if node == "decimals" else generator.randrange(3)) + [correct_reply]:
                    run.send(reply)
                    reply_count += 1
            full_score_count += run.status == "finished" and run.score.points == run.score.max_points
    print(f"{learner_count} learners, {full_score_count} with a full score, {reply_count} replies")
    print(
        f"{len(model.requests)} model calls, {(time.perf_counter() - start_time) / reply_count * 1000:.1f} ms a reply"
    )
