"""Action dispatch and view caching, which the widgets and the served page share."""

import asyncio

import pytest

from lessonflow.chat.protocol import ViewCache, action, dispatch_action


class Calculator:
    @action
    def divide(self, dividend, divisor):
        return dividend / divisor

    @action
    async def divide_async(self, dividend, divisor):
        return dividend / divisor

    @action
    async def cancel_task(self):
        raise asyncio.CancelledError

    @action
    def get_instance(self):
        return self

    def get_secret(self):
        return "secret"


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("divide", [1, 2], {"result": 0.5}),
        ("divide_async", [1, 2], {"result": 0.5}),
        ("divide", [1, 0], {"error": "ZeroDivisionError"}),
        ("divide_async", [1, 0], {"error": "ZeroDivisionError"}),
        ("divide_async", [1], {"error": "TypeError"}),
        ("get_instance", [], {"error": "TypeError"}),
        ("get_secret", [], {"error": "LessonflowError"}),
        ("cancel_task", [], {}),
    ],
)
def test_every_call_gets_a_response(name, arguments, expected):
    response = dispatch_action(lambda: [object(), Calculator()], name, arguments, lambda error: type(error).__name__)
    assert (response if isinstance(response, dict) else asyncio.run(response)) == expected


def test_a_view_is_rebuilt_only_after_its_source_changes_or_it_is_invalidated():
    cache = ViewCache()
    first_view = cache.get_or_build("view", [1], list)
    assert cache.get_or_build("view", [1], list) is first_view
    assert (second_view := cache.get_or_build("view", [2], list)) is not first_view
    cache.invalidate("view")
    assert cache.get_or_build("view", [2], list) is not second_view


def test_update_source_reports_each_change_once():
    cache = ViewCache()
    assert [cache.update_source("view", source) for source in (None, None, 1, 1)] == [True, False, True, False]
