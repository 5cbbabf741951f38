"""The models that every library is given."""

import time

MAX_CONCURRENCY, ITEM_SECONDS = 50, 0.05


def generate_words(count, turn):
    return " ".join(f"word{(turn * 7 + index) % 97}" for index in range(count))


def evaluate_chat(messages):
    return {"done": False, "score": len(messages) % 10}


def generate_reply(messages):
    return generate_words(100, len(messages))


def build_grade(messages):
    return {"mark": len(messages), "feedback": "Well done."}


def grade_item(messages):
    time.sleep(ITEM_SECONDS)
    return build_grade(messages)


def build_request(prompt, messages):
    return [{"role": "system", "content": prompt}, *messages]


def build_grading_request(learner):
    return build_request(
        f"Mark the work of {learner['name']}.", [{"role": "user", "content": f"name: {learner['name']}"}]
    )
