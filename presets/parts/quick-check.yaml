format: 3
name: Quick check
description: A few questions that are checked and scored without a model, with a hint after a wrong answer.
variables:
  questions:
    - {text: "What is 1/2 + 1/4?", answer_type: number, answer: 3/4, hints: [Write 1/2 as quarters first.]}
    - {text: "What is 10% of 250?", answer_type: number, answer: "25", hints: [10% is one tenth.]}
    - {text: "How many minutes are 2/5 of an hour?", answer_type: number, answer: "24", hints: [One fifth of an hour is 12 minutes.]}
nodes:
  start:
    type: start
    wait: false
    next: each_question
  each_question:
    type: loop
    label: Next question
    unit: Question
    items: state.questions
    save_as: question
    next: ask
    on_done: end
  ask:
    type: question
    label: Ask and check
    source: state.question
    next: each_question
  end:
    type: end
