"""The embedded model's lifecycle: download and convert once, load on demand, and unload when memory is low."""

import asyncio
import re
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from lessonflow.errors import ModelError
from lessonflow.languages import Phrase
from lessonflow.models.embedded import local_download, local_files, local_header
from lessonflow.models.embedded.local_cache import SLOT_COUNT, PromptCache, get_prefix_directory
from lessonflow.models.embedded.local_files import CACHED_TOKENS, Source
from lessonflow.models.embedded.local_process import Worker
from lessonflow.models.embedded.local_progress import TokenRates
from lessonflow.models.embedded.machine import get_core_count
from lessonflow.models.protocol import Listener

WINDOW = 8192
IDLE_SECONDS = 90


class LoadedModel(NamedTuple):
    worker: Worker
    vocabulary: local_header.Vocabulary
    version: str
    thread_count: int
    cache: PromptCache
    rates: TokenRates


def _remove_day_of_month(chat_template: str) -> str:
    """A template that begins with today's date would invalidate the prefixes on disk daily. This keeps the month."""
    return re.sub(r"""(strftime_now\(["'])%d """, r"\1", chat_template)


class Runtime:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.lock = asyncio.Lock()
        """Held by the request that uses the model."""
        self._loaded: LoadedModel | None = None
        self._start_task: asyncio.Task[LoadedModel] | None = None
        self._idle_timer: asyncio.TimerHandle | None = None
        self._listener = Listener()
        self._notice: tuple[str, float | None] = ("", None)
        self._required_memory = 0.0

    def get_blocking_error(self) -> str | None:
        """Why the model cannot start on this computer now."""
        if not find_spec("xllamacpp"):
            return Phrase("local.unavailable")
        if self.get_loaded_model() or (self._start_task and not self._start_task.done()):
            return None
        return local_files.get_memory_error(local_files.get_required_memory(self.source))

    def get_window(self) -> int:
        file = local_files.find_model_file(self.source)
        return min(local_header.read_dimensions(file).window or WINDOW, WINDOW) if file else WINDOW

    @asynccontextmanager
    async def use_model(self, listener: Listener) -> AsyncIterator[LoadedModel]:
        """Load the model, with notices to `listener`, and keep it on the free cores while it is used."""
        from lessonflow.models.embedded.local_affinity import follow_free_cores

        self._listener = listener
        try:
            self._send_notice(*self._notice)
            model = await self.load_model()
        finally:
            self._listener = Listener()
            listener.notice("")
        affinity_task = asyncio.create_task(follow_free_cores(model.worker.process.pid, model.thread_count))
        try:
            yield model
        finally:
            affinity_task.cancel()

    async def load_model(self) -> LoadedModel:
        if (loaded := self.get_loaded_model()) is None:
            if self._start_task is None or self._start_task.done():
                if error := self.get_blocking_error():
                    raise ModelError(error)
                self._start_task = asyncio.create_task(self._start_worker())
                self._start_task.add_done_callback(lambda task: task.cancelled() or task.exception())
            # Shield the start, so that stopping a step does not cancel a download.
            return await asyncio.shield(self._start_task)
        self._reset_idle_timer()
        return loaded

    def get_loaded_model(self) -> LoadedModel | None:
        return self._loaded if self._loaded and self._loaded.worker.process.returncode is None else None

    def _reset_idle_timer(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        self._idle_timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._unload_if_memory_is_low)

    def _unload_if_memory_is_low(self) -> None:
        """Unload an idle model if a second copy would not fit in memory, so that another notebook can load it."""
        if self.lock.locked():
            self._reset_idle_timer()
        elif self._loaded and local_files.get_memory_error(self._required_memory):
            self._loaded.worker.close()
            self._loaded = None

    def _send_notice(self, message: str, fraction: float | None = None) -> None:
        """The notice is kept for a listener that is attached while the model starts."""
        self._notice = (message, fraction)
        self._listener.notice(message, fraction)

    async def _start_worker(self) -> LoadedModel:
        try:
            file = local_files.find_model_file(self.source) or await self._prepare_file()
            self._required_memory = local_files.get_required_memory(self.source)
            if message := local_files.get_memory_error(self._required_memory):
                raise ModelError(message)
            self._send_notice(Phrase("local.loading"))
            vocabulary = await asyncio.to_thread(local_header.read_vocabulary, file)
            thread_count, prefix_directory = await asyncio.to_thread(get_core_count), get_prefix_directory()
            template = _remove_day_of_month(vocabulary.chat_template)
            options = {
                "file": str(file.absolute()),
                "chat_template": "" if template == vocabulary.chat_template else template,
                "window": self.get_window(),
                "cache_size": CACHED_TOKENS,
                "slot_count": SLOT_COUNT,
                "prefix_directory": str(prefix_directory),
            }
            worker = await Worker.start("serve", thread_count, options=options)
            model_version = f"{file.name}, xllamacpp {version('xllamacpp')}"
            cache = PromptCache(worker, prefix_directory, f"{model_version} {file.resolve()} {file.stat().st_mtime_ns}")
            self._loaded = LoadedModel(worker, vocabulary, model_version, thread_count, cache, TokenRates())
            self._reset_idle_timer()
            return self._loaded
        finally:
            self._notice = ("", None)

    async def _prepare_file(self) -> Path:
        from filelock import AsyncFileLock

        directory = local_files.get_model_directory(self.source)
        partial_directory = Path(f"{directory}.partial")
        self._send_notice(Phrase("local.looking"))
        async with AsyncFileLock(f"{directory}.lock"):
            if not local_files.find_model_file(self.source):
                shutil.rmtree(partial_directory, ignore_errors=True)
                partial_directory.mkdir()
                if weights := await self._download_model(partial_directory):
                    await self._convert_weights(weights, partial_directory)
                shutil.rmtree(directory, ignore_errors=True)
                partial_directory.rename(directory)
        return next(directory.rglob("*.gguf"))

    async def _download_model(self, directory: Path) -> Path | None:
        """Download the model. Returns the directory of the weights that have to be converted, if any."""
        source, loop = self.source, asyncio.get_running_loop()
        if isinstance(source, Path):
            if not all(any(source.glob(name)) for name in (local_files.WEIGHTS, "config.json", "tokenizer.json")):
                raise ModelError(Phrase("local.no_weights", name=str(source)))
            return source

        def report_progress(message: str, fraction: float) -> None:
            loop.call_soon_threadsafe(self._send_notice, message, fraction)

        return await asyncio.to_thread(local_download.download, source, directory, report_progress)

    async def _convert_weights(self, weights: Path, directory: Path) -> None:
        def report_progress(fraction: float) -> None:
            self._send_notice(Phrase("local.converting"), fraction)

        report_progress(0)
        target = directory / f"{Path(self.source).name}.gguf"
        await (await Worker.start("convert", weights, target, on_progress=report_progress)).process.wait()
