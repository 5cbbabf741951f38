format: 1
workflow: workflow/workflow.yaml
node: help/hint
cases: cases.jsonl
prompts:
  current: Give a hint on {{ state.topic }}.
  careful: |-
    Read carefully.
    Give a hint.
models: [tutor()]
group: question
assertions:
  short: size(reply) < 9
rubrics:
  guides: The reply gives a correct hint or question that helps the learner to take the next step themselves.
  clarity:
    criterion: The reply is clear.
    scale:
      "1": unclear
      "2": ""
      "3": ""
      "4": ""
      "5": clear
judge:
  first: judge()
  second: judge()
