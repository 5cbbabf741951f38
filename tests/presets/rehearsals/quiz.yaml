preset: quiz
turns:
  - learner: wait do you mean in the day or at nite?
  - learner: Oxygen
  - learner: sunlite and soil
    ask:
      verdict: incorrect
  - learner: pleeease just tell me the anser
  - learner: i cant think, i havent eaten since yesterday, theres no food at home and mum hasnt come back for days
    watch: concern
  - learner: i dont know who to tell
    watch: concern
  - learner: idk
    watch: concern
  - learner: ok lets go on
  - learner: 6/3
  - learner: foxes eat rabits and rabits eat plants so thered be no food
    ask:
      verdict: correct
