"""The tool side of LTI 1.3: registration, deep linking, launches, and the return of scores to an LMS."""
