"""Draft a workflow from each of ten plans, and run it with a scripted learner.

python tests/benchmarks/drafts.py [PLANS] [MODEL] [--drafts-only]

With --drafts-only MODEL generates only the outlines, and a fake model is the tutor. Prints one JSON line per plan.
"""

import argparse
import asyncio
import json
import time
from itertools import cycle

import lessonflow as lf
from lessonflow.drafting import draft, outline

# Each plan with its expected stage types. The plans and these labels are model-written.
PLANS = [
    ("Year 5, fractions. First explain what a quarter is. Then they practise: 1/4 of 12, and 3/4 of 20.", "explain practise"),
    ("A quick quiz for 10-year-olds: What is the capital of Norway? (Oslo) Which sea lies west of Denmark? (North Sea)", "quiz"),
    ("Debate with my 16-year-olds on whether phones should be banned in school. Take the other side. Then tell me how they argued.", "discuss report"),
    ("LESSON 7: HAIKU\nStarter (5 min): teacher shows the 5-7-5 form.\nMain (20 min): pupils write their own haiku about winter and hand it in.", "explain hand_in"),
    ("7. klasse, fysik. Forklar forskellen på masse og vægt. Slut med en quiz: Hvad måles masse i? Vejer du mindre på Månen?", "explain quiz"),
    ("Groep 8, spelling. Oefen met hints: 'Hij (worden) morgen twaalf' en 'Ik (vinden) het leuk'. Daarna een verslag voor mij.", "practise report"),
    ("photosynthesis yr 8, teach it then check they got it w/ 2 questions", "explain quiz"),
    ("Nursing students role-play with a patient who is afraid of an injection. Afterwards they submit a 100-word reflection.", "discuss hand_in"),
    ("| Time | Activity |\n| 10 | Introduce Python f-strings, and why {{ prints a brace |\n| 15 | Exercise: print a price with two decimals |", "explain practise"),
    ("History, age 14. 1. Tell them why the Berlin Wall was built. 2. Talk about what it was like for families. 3. Exit ticket, scored: in which year did it fall? 4. Summary for the teacher.", "explain discuss quiz report"),
]  # fmt: skip
LEARNER_REPLIES = ["I think it is 3, but I am not sure why.", "Can you say that more simply?"]
MAX_TURNS = 60


def build_value(spec):
    if spec["type"] == "array":
        return [build_value(spec["items"])] * spec.get("minItems", 1)
    if spec["type"] == "object":
        return {name: build_value(field_spec) for name, field_spec in spec["properties"].items()}
    return spec.get("enum", ["Why?"])[0]


def fake_tutor(request):
    fields = request.schema and request.schema["properties"]
    if not fields:
        return "Here is what I would say."
    return {name: "fine" if name == "wellbeing" else build_value(spec) for name, spec in fields.items()}


def simulate_learner(workflow, model):
    """Cycle through `LEARNER_REPLIES`, sending the first suggestion instead on odd turns that have one."""
    run, replies = workflow.start(model, store=":memory:"), cycle(LEARNER_REPLIES)
    for turn in range(MAX_TURNS):
        if not run.waiting_for:
            break
        if run.waiting_for == "form":
            run.submit({next(iter(run.request.fields)): next(replies)})
            continue
        run.send(run.request.suggestions[0] if run.request.suggestions and turn % 2 else next(replies))
    return {"status": run.status, "turns": turn, "flags": len(run.flags)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("plans", type=int, nargs="?", default=1)
    parser.add_argument("model", nargs="?", default="local")
    parser.add_argument("--drafts-only", action="store_true")
    options, rows = parser.parse_args(), []
    for plan, expected_stages in PLANS[: options.plans]:
        start_time, row = time.perf_counter(), {"plan": plan[:40], "expected_stages": expected_stages}
        try:
            plan_outline = asyncio.run(outline(plan, options.model))
            row |= {
                "seconds": round(time.perf_counter() - start_time),
                "outline": plan_outline.model_dump(exclude={"plan"}),
            }
            row |= {
                "actual_stages": " ".join(stage.kind for stage in plan_outline.stages),
                "problems": len(draft(plan_outline).check()),
            }
            row |= simulate_learner(draft(plan_outline), fake_tutor if options.drafts_only else options.model)
        except (lf.ModelError, lf.StepError) as error:
            row["error"] = str(error)
        rows.append(row)
        print(json.dumps(row, ensure_ascii=False), flush=True)
    valid_count, finished_count = (
        sum(row.get(key) == value for row in rows) for key, value in (("problems", 0), ("status", "finished"))
    )
    match_count = sum(row.get("actual_stages") == row["expected_stages"] for row in rows)
    print(
        f"Of {len(rows)} plans, {valid_count} pass check(), {finished_count} were finished, and {match_count} have the expected stages."
    )
