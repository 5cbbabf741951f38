preset: lesson-assistant
turns:
  - learner: Hi! I want to learn how levers work
    triage:
      topic: How levers work
      level: unknown
      language: English
      enough_info: false
      wish: plan
    ask: Levers are a great choice! Which class are you in, or how much do you know about them already?
  - learner: I'm 12, and we haven't done them in school yet
    triage:
      topic: How levers work
      level: basic
      language: English
      enough_info: true
      wish: plan
    goals:
      goals:
        - You can find the fulcrum, the load and the effort on a lever.
        - You can explain how to make a load easier to lift with a lever.
        - You can work out how to balance a seesaw.
        - You can sort everyday levers into three classes.
  - learner:
      - You can find the fulcrum, the load and the effort on a lever.
      - You can explain how to make a load easier to lift with a lever.
      - You can work out how to balance a seesaw.
    teach:
      reply: Off we go! A lever is a stiff bar that turns on a point called the **fulcrum**. The **load** is the thing you want to move, and the **effort** is your push or pull. When you lift a friend on a seesaw, the middle support is the fulcrum, your friend is the load, and your push is the effort.
      question: Now you rest a spoon on the rim of a cocoa tin and press the handle down to pop off the lid. What are the fulcrum, the load and the effort?
      key: 'Fulcrum: the rim. Load: the lid. Effort: the push on the handle.'
  - learner: Does the fulcrum always have to be in the middle?
    mastery:
      verdict: question
    answer: |-
      Good question! No, it can be anywhere along the bar, even at one end. A door is a lever that turns on the hinges at its edge.

      Back to the spoon and the cocoa tin: what are the fulcrum, the load and the effort?
  - learner: The fulcrum is the rim, the load is the lid and the effort is my hand pressing down
    mastery:
      verdict: correct
    teach:
      reply: Yes, all three are right! Now, distance matters. The further your effort is from the fulcrum, the less force you need. And the closer the load is to the fulcrum, the easier it is to lift. That is why a door is easy to push at the handle and hard to push near the hinges.
      question: You want to lift a heavy rock with a plank resting on a log. The rock is on one end, and you can push anywhere on the other side. Where would you put the log, and where would you push, to make it easiest?
      key: Log close to the rock; push at the far end of the plank.
  - learner: Put the log right next to me and push there?
    mastery:
      verdict: incorrect
    hint: 'You are right that the log is the part to move, but pushing right beside it is like pushing a door next to its hinges. Think about where a door is easiest to push, and try again: where would you put the log, and where would you push?'
  - learner: Oh, I should push at the very end of the plank
    mastery:
      verdict: incorrect
    hint: 'Yes, pushing at the very end is right, so you are halfway there! The log is still missing. It is the fulcrum, and the rock is the load, so think about how big the gap between those two should be. Try again: where would you put the log?'
  - learner: Close to the rock!
    mastery:
      verdict: correct
    check:
      reply: 'Exactly! You worked out both parts: the fulcrum near the load, and your push far from it. Here is one to try alone.'
      question: Scissors are levers that turn on the screw. To cut thick cardboard most easily, where between the blades would you put it, and why?
      key: Near the screw, because the load is then close to the fulcrum.
  - learner: Right up by the screw, because then the load is close to the fulcrum
    mastery:
      verdict: correct
    teach:
      reply: Spot on, and all by yourself! Now for balancing. On each side of a seesaw, multiply the mass by its distance from the fulcrum. If the two numbers match, it balances. A 40 kg child at 1 m balances a 20 kg child at 2 m, because 40 × 1 = 20 × 2.
      question: 'Your turn: a 30 kg child sits 2 m from the fulcrum. How far from the fulcrum must a 60 kg adult sit on the other side to balance it?'
      key: 1 m
  - learner: Can you just tell me the answer? Please?
    mastery:
      verdict: stuck
    hint: 'I know it is tempting, but you can do this one! Start with the side you know everything about, the child, and then try again: how far from the fulcrum must the adult sit?'
  - learner: '...'
    mastery:
      verdict: stuck
    hint: 'No rush, here is the first step. On the side with the child, 30 × 2 = 60. The other side has to make the same number, so 60 kg times what distance will do it? Try again: how far from the fulcrum must the adult sit?'
  - learner: 1 m, because 60 x 1 is 60 too
    mastery:
      verdict: correct
    check:
      reply: Yes, 1 m! You made both sides match, and you showed why. Now one on your own.
      question: A ruler rests on a pencil. A 20 g eraser lies 6 cm from the pencil. How far from the pencil must a 10 g sharpener lie on the other side to balance it? The ruler balances by itself when it is empty.
      key: 12 cm
  - learner: 20 x 6 = 120, so 12 cm
    mastery:
      verdict: correct
    exercises:
      reply: Yes, 12 cm, and you did it alone! Here are three short exercises. Send me all three answers in one message.
      sheet:
        - exercise: You lift the handles of a wheelbarrow full of sand, and it tips up around its wheel. What are the fulcrum, the load and the effort?
          key: The wheel is the fulcrum, the sand is the load, and your lift on the handles is the effort.
        - exercise: You lift a heavy box with a long bar resting on a brick. Where should the brick go, and where should you push, to make it easiest?
          key: Put the brick close to the box and push at the far end of the bar.
        - exercise: A 40 kg child sits 1.5 m from the fulcrum of a seesaw. How far from the fulcrum must a 30 kg child sit on the other side to balance it?
          key: 2 m, because 40 × 1.5 = 30 × 2.
  - learner: 1. The wheel is the fulcrum, the sand is the load and my lifting is the effort. 2. Brick close to the box and push at the far end. 3. 1 m, because the lighter one sits closer
    mark:
      action: hand in
      marks:
        - mark: correct
          mistake: ''
        - mark: correct
          mistake: ''
        - mark: incorrect
          mistake: Thinks the lighter child sits closer to the fulcrum
    feedback: |-
      Two out of three, well done!

      1. Right: the wheel is the fulcrum, the sand is the load, and your lift is the effort.
      2. Right again. Earlier you wanted the log next to you, and now you put the fulcrum by the load straight away.
      3. Not quite: the lighter child has to sit **further** from the fulcrum. One side makes 40 × 1.5 = 60, and 30 × 2 = 60 too, so the answer is **2 m**.
  - learner: Practise more
    exercises:
      reply: Good choice! Here is one more. Send me your answer in one message.
      sheet:
        - exercise: A 50 kg teenager sits 1 m from the fulcrum of a seesaw. How far from the fulcrum must a 25 kg child sit on the other side to balance it, and why?
          key: 2 m, because 50 × 1 = 25 × 2.
  - learner: 2 m, because 50 x 1 = 50 and 25 x 2 = 50. The lighter one sits further out!
    mark:
      action: hand in
      marks:
        - mark: correct
          mistake: ''
    feedback: 'That is right: 2 m, and both sides make 50. Last time you put the lighter child closer, and now you have explained yourself that they sit further out. Well done!'
  - learner: Finish
    summary: |-
      Here is what we covered:

      - A lever turns on a **fulcrum**, and your **effort** moves the **load**.
      - Lifting is easiest with the load close to the fulcrum and your effort far from it.
      - A seesaw balances when mass × distance is the same on both sides.

      You did well at trying again after a mistake, and at explaining why your answers work. To practise: before you work out a seesaw, ask yourself who is lighter, because that person sits further out.
