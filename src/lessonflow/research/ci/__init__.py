"""`lessonflow test`: checks against thresholds and a baseline, and their reports."""
