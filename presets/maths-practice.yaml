format: 3
name: Maths practice
description: Six questions with new numbers each time, hints and a score. It needs no model.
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
nodes:
  start:
    type: start
    label: Start
    wait: false
    next: numbers

  # Each number is drawn once, so that a question, its answer and its hints agree.
  numbers:
    type: pass
    label: Draw the numbers
    compute:
      percent: random_int(2, 8) * 5
      price: random_int(2, 9) * 20
      parts: random_int(3, 6)
      a: random_int(2, 9)
      b: random_int(2, 9)
      x: random_int(2, 9)
      pieces: random_int(3, 8)
      length: random_int(3, 9) * 5
      tenths: random_int(3, 8)
    next: welcome

  welcome:
    type: message
    label: Welcome
    text: Welcome! Type your answers as you would write them, such as 12, 3/4, 2x + 6 or 1.5 m. After a wrong answer you get a hint.
    next: percentage

  percentage:
    type: question
    label: A percentage
    text: What is {{ state.percent }}% of {{ state.price }}?
    answer_type: number
    answer: "{{ state.percent }}% * {{ state.price }}"
    required_form: simplified
    hints:
      - Find 10% first, by dividing by 10.
      - 10% of {{ state.price }} is {{ state.price / 10 }}, so 5% is {{ state.price / 20 }}.
    next: fractions

  fractions:
    type: question
    label: Add fractions
    text: What is $\frac{1}{ {{ state.parts }} } + \frac{3}{ {{ state.parts * 2 }} }$?
    answer_type: number
    answer: 1/{{ state.parts }} + 3/{{ state.parts * 2 }}
    required_form: simplified
    hints:
      - Give both fractions the same denominator first.
      - $\frac{1}{ {{ state.parts }} }$ is the same as $\frac{2}{ {{ state.parts * 2 }} }$. Now add the numerators.
    points: 2
    next: decimals

  decimals:
    type: question
    label: Compare decimals
    text: Which number is the largest?
    answer_type: choice
    options: ["0.{{ state.tenths }}", "0.{{ state.tenths - 1 }}95", "0.0{{ state.tenths + 1 }}"]
    answer: 0.{{ state.tenths }}
    shuffle_options: true
    explanation: Compare the tenths first. More digits do not make a number larger.
    next: equation

  equation:
    type: question
    label: Solve an equation
    text: Solve ${{ state.a }}x + {{ state.b }} = {{ state.a * state.x + state.b }}$.
    answer_type: number
    answer: x = {{ state.x }}
    required_form: simplified
    hints:
      - Subtract {{ state.b }} from both sides.
      - That leaves ${{ state.a }}x = {{ state.a * state.x }}$. Now divide both sides by {{ state.a }}.
    points: 2
    next: brackets

  brackets:
    type: question
    label: Multiply out
    text: Multiply out ${{ state.b }}(y + {{ state.a }})$.
    answer_type: expression
    answer: "{{ state.b }}y + {{ state.b * state.a }}"
    required_form: expanded
    hints:
      - Multiply each term inside the brackets by {{ state.b }}.
      - You need ${{ state.b }} \cdot y$ and ${{ state.b }} \cdot {{ state.a }}$. Add the two.
    points: 2
    next: units

  # Any unit of length is accepted, so 1.2 m equals 120 cm.
  units:
    type: question
    label: A length
    text: You cut a ribbon into {{ state.pieces }} pieces of {{ state.length }} cm each. How long was the ribbon? Give the unit too.
    answer_type: number
    answer: "{{ state.pieces }} * {{ state.length }} cm"
    required_form: simplified
    hints:
      - Lay the pieces end to end in your mind. Which operation adds the same length many times?
      - Work out {{ state.pieces }} × {{ state.length }}.
    points: 2
    next: result

  result:
    type: condition
    label: All right?
    branches:
      - {label: Every point, if: score.points == score.max_points, next: perfect}
    else: end

  perfect:
    type: end
    label: Full score
    message: You got all {{ score.max_points }} points. Well done!

  end:
    type: end
    label: End
    message: You got {{ score.points }} of {{ score.max_points }} points. Start again to practise with new numbers.
