"""View diffs, so that a page receives only what has changed. `page/socket.ts` applies them."""

from typing import Any

ViewDiff = dict[str, Any]


def compute_diff(old: Any, new: Any) -> ViewDiff:
    """Return the diff that turns the plain value `old` into `new`."""
    if isinstance(old, str) and isinstance(new, str) and old and new.startswith(old):
        return {"append": new[len(old) :]}
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        return {"keys": {key: compute_diff(old[key], value) for key, value in new.items() if value != old[key]}}
    if isinstance(old, list) and isinstance(new, list) and new and new[0] in old:
        start = end = old.index(new[0])
        while end < len(old) and end - start < len(new) and old[end] == new[end - start]:
            end += 1
        return {"keep": [start, end], "add": new[end - start :]}
    return {"set": new}
