"""Load the packages that extend lessonflow through the entry point group `lessonflow`."""

import threading

from lessonflow._util.logging import get_logger

ENTRY_POINT_GROUP = "lessonflow"

logger = get_logger(__name__)
# Reentrant, because a plugin may query a registry while it loads. Other threads wait until all have loaded.
_lock = threading.RLock()
_has_started = False


def load_plugins() -> None:
    """Load every installed plugin, once per process. A registry calls this before each lookup.

    An entry point names a function without parameters, which is called, or a module, which is imported.
    A plugin that raises is logged with its traceback, and the others still load.
    """
    global _has_started
    with _lock:
        if _has_started:
            return
        _has_started = True
        from importlib.metadata import entry_points  # Deferred, to keep `import lessonflow` fast.

        for entry_point in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
            try:
                if callable(plugin := entry_point.load()):
                    plugin()
            except Exception:
                logger.exception('The lessonflow plugin "%s" (%s) failed to load.', entry_point.name, entry_point.value)
