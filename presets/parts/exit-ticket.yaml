format: 3
name: Exit ticket
description: Asks what the learner has learned, what is unclear and how sure they feel, and saves it as a document. It needs no model.
nodes:
  start:
    type: start
    wait: false
    next: ticket
  ticket:
    type: form
    label: Ask for the ticket
    prompt: Before you go, tell your teacher how it went.
    fields:
      learned: {type: string, label: "What is the most important thing that you learned?"}
      unclear: {type: string, label: "What is still unclear?", required: false}
      confidence:
        type: enum
        values: [Not yet, With some help, "Yes"]
        label: Could you explain it to a classmate?
    next: end
  end:
    type: end
    message: Thank you!
    record:
      Exit ticket: |
        Learned: {{ state.learned }}

        Still unclear: {{ state.unclear }}

        Could explain it: {{ state.confidence }}
