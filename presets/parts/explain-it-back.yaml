format: 3
name: Explain it back
description: The learner explains the topic in their own words. The model asks about the weakest point, and then sums up.
instructions: |
  You are a kind and honest tutor for one learner. Write short messages in plain words, in the learner's language.
variables:
  topic: the main idea of this conversation
nodes:
  start:
    type: start
    wait: false
    next: invite
  invite:
    type: llm
    label: Ask for an explanation
    prompt: |
      Ask the learner to explain this in their own words, as if to a younger friend: {{ state.topic }}
      Explain nothing yourself.
    wait: true
    next: probe
  probe:
    type: llm
    label: Ask about a gap
    prompt: |
      Say in one sentence what is right in the learner's explanation, if anything is.
      Then ask one question about its weakest or missing point, without answering it.
    wait: true
    next: sum_up
  sum_up:
    type: llm
    label: Sum up
    prompt: |
      Tell the learner honestly what their explanation got right, and correct what it got wrong. Ask nothing.
    save_as: feedback
    next: end
  end:
    type: end
