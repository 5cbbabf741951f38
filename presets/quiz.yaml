format: 3
name: Quiz
description: Answer the teacher's questions one at a time, and have each mistake explained.
language: en
watch:
  wellbeing:
    for: >-
      The learner tells of harm or danger in their own life or another child's, such as self-harm, not wanting to live,
      despair, abuse, neglect, bullying, starving themselves or an adult who wants secrets.
    say: |
      Thank you for reaching out. You matter more than this schoolwork.

      I am a computer program, so please tell an adult you trust today, such as a teacher or the school nurse. You can show them this chat. In much of Europe you can also call the children's helpline on 116 111. If anyone is in danger right now, call the emergency number (112 in Europe).

      If I misunderstood, or when you feel ready, we can go on where we were.
variables:
  # Put your own questions here, or import a question bank. They are asked word for word.
  # The answer_type is text, number, expression, choice or open. Only an open question needs a model.
  questions:
    - text: Which gas do plants take from the air to make sugar?
      answer_type: choice
      options: [Oxygen, Carbon dioxide, Nitrogen]
      answer: Carbon dioxide
      explanation: Plants take in carbon dioxide and give off oxygen when they make sugar.
      points: 1
    - text: Besides that gas, which two things does a plant need for photosynthesis?
      answer_type: open
      answer: Water and light
      explanation: The energy in light turns water and carbon dioxide into sugar.
      points: 2
    - text: A seedling grows from 4 cm to 10 cm in 3 days. How many centimetres is that a day?
      answer_type: number
      answer: "2"
      explanation: It grew 10 - 4 = 6 cm, and 6 cm in 3 days is 2 cm a day.
      points: 1
    - text: Why would foxes die out if all plants did, although foxes hunt animals?
      answer_type: open
      answer: The animals that foxes eat live on plants, so the foxes would run out of food.
      explanation: A food chain begins with a plant.
      points: 2
nodes:
  start:
    type: start
    label: Start
    wait: false
    next: welcome

  welcome:
    type: message
    label: Welcome
    text: Welcome! This quiz has {{ size(state.questions) }} questions.
    next: each_question

  each_question:
    type: loop
    label: Next question
    unit: Question
    items: state.questions
    save_as: current
    next: ask
    on_done: score

  # The report is saved after each answer, so it is there if the learner leaves.
  ask:
    type: question
    label: Ask
    source: state.current
    record:
      Report for the teacher: |
        Suggested: {{ score.points }} of {{ score.max_points }} points so far. A model judges the open questions, and the teacher decides the mark.

        Questions answered: {{ size(score.responses) }} of {{ size(state.questions) }}.

        {{ score.responses.map(row, {"question": row.question, "answer": row.answers.join(" / "), "verdict": row.verdict, "points": row.points}) }}
    next: each_question

  score:
    type: end
    label: End
    message: Thank you for taking part! You got {{ score.points }} of {{ score.max_points }} points. Tell your teacher if you think that an answer was misjudged.
