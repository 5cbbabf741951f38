"""The teacher's review of a mark sheet: edits, the guided queue, and the feedback that is written behind it."""
