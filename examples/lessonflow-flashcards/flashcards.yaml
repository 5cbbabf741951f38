format: 3
name: Flashcards
variables: {correct_count: 0}
nodes:
  start: {type: start, wait: false, next: upload}
  upload: {type: form, label: Choose a deck, fields: {deck: {type: file, label: Your deck}}, next: cards}
  cards: {type: loop, label: Card, items: state.deck.rows, save_as: card, next: ask, on_done: end}
  ask:
    type: flashcard
    label: Ask the card
    front: "{{ state.card.front }}"
    back: "{{ state.card.back }}"
    save_as: is_correct
    compute: {correct_count: "state.correct_count + (state.is_correct ? 1 : 0)"}
    on_correct: cards
    on_incorrect: reveal
  reveal: {type: message, label: Show the back, text: "It is {{ state.card.back }}.", next: cards}
  end: {type: end, message: "You knew {{ state.correct_count }}."}
