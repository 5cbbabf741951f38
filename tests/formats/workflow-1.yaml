# Format 1, with every kind of node. Never edit this file: it stands for what users have saved.
format: 1
name: Format 1
language: da
tools: [recording]
allow_user_files: true
nodes:
  start: {type: start, next: form}
  form: {type: form, prompt: Hand in., fields: {work: files, bonus: {type: number, required: false}}, next: read}
  read:
    type: evaluate
    prompt: Read.
    input: "{{ message }}"
    history: 1
    fields:
      mål: {type: list, length: 1, fields: {niveau: {type: enum, values: "a, b"}}}
    compute: {count: size(state.work)}
    max_iterations: 3
    on_limit: end
    next: route
  route: {type: condition, branches: [{if: state.count > 0, next: each}], else: end}
  each:
    type: subagent
    items: state.work
    prompt: Mark.
    fields: {mark: number}
    compute_each: {twice: output.mark * 2}
    save_as: results
    without: [recording]
    next: join
  join: {type: pass, record: {Marks: "{{ state.results }}"}, next: talk}
  talk: {type: llm, prompt: Talk., show: folded, hide_from: "Answer:", save_as: said, next: agree}
  agree: {type: approval, question: Done?, on_yes: end, on_no: talk}
  end: {type: end, message: Bye}
  note: {type: note, text: A note}
layout:
  start: [0, 0]
