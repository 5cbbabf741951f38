"""Three prompts and an optimised one on SciEntsBank: python tests/benchmarks/optimize.py TABLE.csv [BUDGET [MODEL]]

The table has the columns question_id, question, reference, answer and label. The search makes at most BUDGET calls
(default 400), and the two other prompts up to 0.4 × BUDGET more. Replies are cached in .lessonflow/optimize.db, so the
same command resumes after an interrupt. The report is written to the same directory.
"""

import sys

import pandas as pd

import lessonflow as lf
from lessonflow._util.disk import ensure_private_directory

PROMPTS = {
    "short": "Is the pupil's answer correct?",
    "meaning": "An answer is correct if it means the same as the reference answer, in whatever words.",
    "strict": "An answer is correct only if it has every idea of the reference answer, and nothing wrong.",
}
FLOW = f"""
name: Short answers
variables: {{question: "", reference: ""}}
nodes:
  mark:
    type: evaluate
    prompt: {PROMPTS["short"]}
    input: |-
      Question: {{{{ state.question }}}}
      Reference answer: {{{{ state.reference }}}}
      The pupil's answer: {{{{ message }}}}
    history: 0
    fields: {{label: {{type: enum, values: [correct, incorrect]}}}}
"""
COLUMNS = {"question": "state.question", "reference": "state.reference", "answer": "message", "label": "expected.label"}


def main(path, budget=400, model="local"):
    flow, cases = lf.Workflow(FLOW), pd.read_csv(path, keep_default_na=False).rename(columns=COLUMNS)
    options = {"group": "question_id", "store": ensure_private_directory() / "optimize.db"}
    optimization = lf.optimize(flow, "mark", cases, model=model, budget=int(budget), **options)
    print(f"{optimization}\n\n{optimization.proposals} proposals in {optimization.calls} calls\n", flush=True)
    prompts = PROMPTS | {"optimised": optimization.prompt}
    test_results = lf.evaluate(flow, "mark", optimization.split.test, prompts=prompts, models=[model], **options)
    columns = ["prompt", "cases", "groups", "errors", "accuracy", "low", "high", "kappa", "baseline"]
    print(test_results.summary().filter(columns).round(3).to_string(index=False))
    print(test_results.report(ensure_private_directory() / "optimize.ipynb"))


if __name__ == "__main__":
    main(*sys.argv[1:])
