format: 3
name: Experiment
description: Consent, a pre-test, a short tutoring session and a post-test. The tutor never sees the tests. Copy it for each variant.
language: en
instructions: |
  You are a warm, honest tutor for one school learner. The topic is: {{ state.topic }}
  Write short messages in plain words, in the language that the learner uses or asks for.
  Never call a wrong answer right. If the learner seems upset or unsafe, put the lesson aside and help them turn to an adult they trust.
watch:
  wellbeing:
    for: >-
      The learner tells of harm or danger in their own life or another child's, such as self-harm, not wanting to live,
      despair, abuse, neglect, bullying, starving themselves or an adult who wants secrets.
    say: |
      Thank you for reaching out. You matter more than this schoolwork.

      I am a computer program, so please tell an adult you trust today, such as a teacher or the school nurse. You can show them this chat. In much of Europe you can also call the children's helpline on 116 111. If anyone is in danger right now, call the emergency number (112 in Europe).

      If I misunderstood, or when you feel ready, we can go on where we were.
allow_restore: false
max_runs: 1
variables:
  # Replace this with the information that your ethics approval requires. A child's guardian must usually agree too.
  information: |
    This lesson is part of a study of how people learn with an AI tutor. It has a short test, a chat with the tutor, and another short test.

    If you take part, the researchers get your answers and your chat, without your name. If you do not, you have the same lesson, and the researchers get nothing. Either way, your teacher can read the chat. Tell your teacher if you change your mind.
  topic: Adding fractions with different denominators
  tutoring_turns: 6
  # Give both tests the same kinds of question, with other numbers.
  pre_test:
    - {text: "What is 1/2 + 1/4?", answer_type: number, answer: 3/4}
    - {text: "What is 1/3 + 1/6?", answer_type: number, answer: 1/2}
    - {text: "What is 2/5 + 1/2?", answer_type: number, answer: 9/10}
  post_test:
    - {text: "What is 1/4 + 1/8?", answer_type: number, answer: 3/8}
    - {text: "What is 1/2 + 1/6?", answer_type: number, answer: 2/3}
    - {text: "What is 3/5 + 1/4?", answer_type: number, answer: 17/20}
  # Comparisons and research exports leave out a run in which this is not true.
  consent: false
  turn_count: 0
nodes:
  start:
    type: start
    label: Start
    wait: false
    next: ask_consent

  ask_consent:
    type: form
    label: Ask for consent
    prompt: "{{ state.information }}"
    private: true
    fields:
      participation: {type: enum, label: "Do you take part in the study?", values: [I take part, I do not take part]}
    compute:
      consent: state.participation == "I take part"
    next: each_pre_question

  each_pre_question:
    type: loop
    label: Pre-test
    unit: Question
    items: state.pre_test
    save_as: pre_question
    next: ask_pre_question
    on_done: note_pre_test

  # With private, the tutor's model gets neither the question nor the answer.
  ask_pre_question:
    type: question
    label: Pre-test question
    source: state.pre_question
    private: true
    feedback: false
    next: each_pre_question

  note_pre_test:
    type: pass
    label: Note the pre-test
    compute:
      pre_points: score.points
    next: tutor

  # The treatment. Change this step in each variant.
  tutor:
    type: llm
    label: Tutor
    prompt: |
      If the chat is empty, greet the learner, explain the topic with one worked example, and give them a problem to try.
      Otherwise respond to what they wrote, and give the next problem. After a mistake, give a hint and let them try again.
    wait: true
    compute:
      turn_count: state.turn_count + 1
    next: enough

  enough:
    type: condition
    label: Enough turns?
    branches:
      - {if: state.turn_count >= state.tutoring_turns, next: close_tutoring}
    else: tutor

  close_tutoring:
    type: llm
    label: Close the tutoring
    prompt: Respond briefly to what the learner wrote, and say that a short test follows. Ask nothing.
    next: each_post_question

  each_post_question:
    type: loop
    label: Post-test
    unit: Question
    items: state.post_test
    save_as: post_question
    next: ask_post_question
    on_done: note_post_test

  ask_post_question:
    type: question
    label: Post-test question
    source: state.post_question
    private: true
    feedback: false
    next: each_post_question

  note_post_test:
    type: pass
    label: Note the post-test
    compute:
      post_points: score.points - state.pre_points
      gain: state.post_points - state.pre_points
    next: end

  end:
    type: end
    label: End
    message: That was the last question. Thank you!
