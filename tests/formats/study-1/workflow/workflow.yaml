format: 3
name: Parity
model_settings: {temperature: 0.2}
nodes:
  start: {type: start, next: help}
  help: {type: subworkflow, workflow: help.yaml, next: end}
  end: {type: end}

--- # lessonflow part "help.yaml"
format: 3
instructions: Be brief.
documents: [notes.txt]
variables: {topic: numbers}
nodes:
  start: {type: start, wait: false, next: hint}
  hint: {type: llm, prompt: 'Give a hint on {{ state.topic }}.', fields: {parity: {type: enum, values: [Even, Odd]}}, next: end}
  end: {type: end}
