"""The objects that users hold: workflows, runs, the debugger and stored runs."""
