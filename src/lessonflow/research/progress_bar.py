"""Block on a background coroutine while displaying a progress bar."""

from collections.abc import Callable, Coroutine
from concurrent.futures import wait
from typing import Any

from lessonflow._util import background


def run_with_progress[T](
    coroutine: Coroutine[Any, Any, T], get_completed_count: Callable[[], int], total: int, title: str
) -> T:
    """Run `coroutine` and return its result. The bar appears only after half a second.

    The calling thread draws it, so that Jupyter shows it in the calling cell.
    """
    future = background.submit_coroutine(coroutine)
    try:
        if wait([future], 0.5).not_done:
            from tqdm.auto import tqdm

            # tqdm would count an update of 0 as a fast iteration, and underestimate the remaining time.
            with tqdm(total=total, desc=title, initial=get_completed_count()) as bar:
                while wait([future], 0.1).not_done:
                    if increment := get_completed_count() - bar.n:
                        bar.update(increment)
                bar.update(get_completed_count() - bar.n)
    finally:
        future.cancel()
    return future.result()
