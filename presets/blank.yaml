format: 3
name: My workflow
nodes:
  start:
    type: start
    next: end
  end:
    type: end
    message: That was all. Goodbye!
