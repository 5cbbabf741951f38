"""A workflow as a web page for learners."""
