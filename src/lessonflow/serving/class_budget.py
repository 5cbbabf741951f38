"""A class's spending, and its limit. Each call's worst case is reserved in the store before the call starts.

The reservation is a row of `reservations`, so the limit holds across servers. If its server dies, it counts as spent.
"""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from math import inf
from typing import Any, NamedTuple
from weakref import finalize

from lessonflow._util import background
from lessonflow._util.ids import generate_id
from lessonflow.engine import Store
from lessonflow.errors import ModelError
from lessonflow.languages import Phrase
from lessonflow.models import Listener, Model, Reply, Request
from lessonflow.models.openai_chat import UsageListener
from lessonflow.models.pricing import TokenPrices, count_max_input_tokens, count_text_bytes, get_token_prices
from lessonflow.models.protocol import BYTES_PER_TOKEN
from lessonflow.serving.records.classes import ClassRecord, ClassRecords

WATCH_SHARE = 0.1
"""The share of `max_cost` that only the watch may spend."""
MAX_TOKENS, MAX_TOKENS_WITH_REASONING = 4_096, 16_384
"""Under a limit, the `max_tokens` of a request that sets none."""
MIN_TOKENS = 256
"""When the budget is nearly spent, `max_tokens` is lowered, down to this."""
MAX_BILLED_ATTEMPTS = 3
RETRY_SECONDS = 0.25
"""The interval at which a waiting call checks whether another server has released a reservation."""


class _CostRange(NamedTuple):
    minimum: float
    maximum: float
    """Infinite if nothing is known about the cost. The call then reserves all that is available."""


class _RestartError(Exception):
    """A model is about to send a request again, after an attempt that its provider bills."""


class _CallMeter(UsageListener):
    """Forwards to `listener`, and keeps what is known about the cost of a call that gives no reply."""

    def __init__(
        self, listener: Listener, request: Request, prices: TokenPrices | None, reserved: float | None
    ) -> None:
        self._listener, self._request, self._prices, self._reserved = listener, request, prices, reserved
        self._usage: Mapping[str, Any] | None = None
        """None until the provider has begun to answer."""
        self._byte_count = 0
        self.is_abandoned = False
        self.failed_cost = 0.0

    def record_usage(self, usage: Mapping[str, Any]) -> None:
        self._usage = usage

    def text(self, piece: str) -> None:
        self._byte_count += len(piece)
        if not self.is_abandoned:
            self._listener.text(piece)

    def notice(self, message: str, fraction: float | None = None) -> None:
        if not self.is_abandoned:
            self._listener.notice(message, fraction)

    def restart(self) -> None:
        self.charge_attempt()
        if self.is_abandoned:
            raise _RestartError
        self._listener.restart()
        if self.failed_cost and self._reserved is not None:
            raise _RestartError

    def charge_attempt(self, *, is_cancelled: bool = False) -> None:
        """Without the provider's token counts, charge the reservation or, if there is none, an estimate."""
        usage, byte_count, self._usage, self._byte_count = self._usage, self._byte_count, None, 0
        if usage is None and not is_cancelled:
            return
        if self._prices and usage and usage.get("completion_tokens"):
            self.failed_cost += self._prices.compute_cost(usage.get("prompt_tokens") or 0, usage["completion_tokens"])
        elif self._reserved is not None:
            self.failed_cost += self._reserved
        elif self._prices:
            byte_counts = count_text_bytes(self._request), byte_count
            self.failed_cost += self._prices.compute_cost(*(count // BYTES_PER_TOKEN + 1 for count in byte_counts))


def _get_available(record: ClassRecord, is_watch: bool) -> float:
    if record.max_cost is None:
        return inf
    return record.max_cost * (1 if is_watch else 1 - WATCH_SHARE) - record.spent


def _get_max_tokens(request: Request, prices: TokenPrices) -> int:
    default = MAX_TOKENS if request.settings.get("reasoning", "none") == "none" else MAX_TOKENS_WITH_REASONING
    return int(request.settings.get("max_tokens") or min(default, prices.max_output_tokens or default))


def _get_cost_range(request: Request, prices: TokenPrices) -> _CostRange:
    input_tokens, max_tokens = count_max_input_tokens(request), _get_max_tokens(request, prices)
    return _CostRange(
        *(prices.compute_cost(input_tokens, count) for count in (min(MIN_TOKENS, max_tokens), max_tokens))
    )


def _limit_output(request: Request, prices: TokenPrices, amount: float) -> Request:
    affordable_count = int((amount - prices.compute_cost(count_max_input_tokens(request), 0)) / prices.output + 1e-6)
    max_tokens = min(affordable_count, _get_max_tokens(request, prices))
    return replace(request, settings={**request.settings, "max_tokens": max_tokens})


def charge_orphaned_reservations(store: Store) -> None:
    """Count the calls of killed servers as spent, as a provider bills them all the same."""
    holders = {holder for (holder,) in store.execute_sql("SELECT DISTINCT holder FROM reservations")}
    for holder in holders - store.find_held_locks(holders):
        with store.transaction(sync=False):
            statement = "DELETE FROM reservations WHERE holder = ? RETURNING cost_if_killed, class"
            for row in store.execute_sql(statement, holder):
                store.execute_sql("UPDATE classes SET spent = spent + ? WHERE id = ?", *row)


class ClassBudget:
    """Runs on the background loop."""

    def __init__(self, store: Store, class_id: str) -> None:
        self._store, self._class_id = store, class_id
        self.record = ClassRecords(store).get_class(class_id)
        self.is_unpriced = False
        """True once a reply has had no price. A limit cannot be enforced then, so every call is refused."""
        self._refused_costs = {False: 0.0, True: 0.0}
        """For the lesson and for the watch, the minimum cost of the latest call if it was refused."""
        self._has_token_prices = False
        self._wait_locks = {False: asyncio.Lock(), True: asyncio.Lock()}
        self._settled = asyncio.Event()
        self._tasks: set[asyncio.Task[Any]] = set()

    @cached_property
    def _holder(self) -> str:
        """The name of a lock that is held for as long as this object's reservations can be settled."""
        finalize(self, self._store.acquire_lock(name := f"budget-{generate_id()}"))
        return name

    def refresh_record(self) -> ClassRecord:
        self.record = ClassRecords(self._store).get_class(self._class_id)
        return self.record

    def is_exhausted(self, *, is_watch: bool = False) -> bool:
        """Whether a call would be refused, even if no other call were active."""
        if (record := self.record).max_cost is None:
            return False
        highest_cost = 0 if self._has_token_prices else record.highest_watch_cost if is_watch else record.highest_cost
        available = _get_available(record, is_watch)
        return self.is_unpriced or available <= 0 or available < max(highest_cost or 0, self._refused_costs[is_watch])

    async def run_call(self, model: Model, request: Request, listener: Listener, *, is_watch: bool) -> Reply:
        """Raises `ModelError` if the call's worst case does not fit within the limit."""
        prices = await get_token_prices(model)
        self._has_token_prices = prices is not None
        for _ in range(MAX_BILLED_ATTEMPTS):
            with suppress(_RestartError):  # Each billed attempt needs a reservation of its own.
                return await self._run_attempt(model, request, listener, prices, is_watch)
        raise ModelError(Phrase("model.interrupted", reason="EOF"))

    async def _run_attempt(
        self, model: Model, request: Request, listener: Listener, prices: TokenPrices | None, is_watch: bool
    ) -> Reply:
        reservation_id, amount = generate_id(), None
        if self.record.max_cost is not None:
            try:
                amount = await self._reserve(reservation_id, prices and _get_cost_range(request, prices), is_watch)
            except asyncio.CancelledError:
                self._start_settlement(reservation_id, 0)
                raise
            request = _limit_output(request, prices, amount) if prices else request
        meter = _CallMeter(listener, request, prices, amount)
        call = self._complete(model, request, meter, reservation_id, is_watch)
        if amount is None or prices is None:
            return await call
        try:  # A cancelled call would have to be charged its worst case. Letting it finish gives its real cost.
            return await background.run_shielded(call)
        finally:
            meter.is_abandoned = True

    async def _complete(
        self, model: Model, request: Request, meter: _CallMeter, reservation_id: str, is_watch: bool
    ) -> Reply:
        try:
            reply = await model.complete(request, meter)
        except BaseException as error:
            meter.charge_attempt(is_cancelled=isinstance(error, asyncio.CancelledError))
            self._start_settlement(reservation_id, meter.failed_cost)
            raise
        if reply.cost is None:
            meter.charge_attempt()
            self.is_unpriced |= not (self._has_token_prices and meter.failed_cost)
        column = None if reply.cost is None else "highest_watch_cost" if is_watch else "highest_cost"
        settlement = self._start_settlement(reservation_id, meter.failed_cost + (reply.cost or 0), column)
        if self.record.max_cost is not None:
            await asyncio.shield(settlement)
        return reply

    async def _reserve(self, reservation_id: str, cost_range: _CostRange | None, is_watch: bool) -> float:
        """Return the amount to charge for a call that reports no cost. Waits while other calls are in the way."""
        operation = partial(self._try_reserve, reservation_id, self._holder, cost_range, is_watch)
        is_first = not (self._wait_locks[is_watch].locked() or self._wait_locks[True].locked())
        if is_first and (amount := await self._store.run_write(operation)) is not None:
            return self._require_granted(amount)
        async with self._wait_locks[is_watch]:
            while True:
                self._settled.clear()
                yields_to_watch = not is_watch and self._wait_locks[True].locked()
                if not yields_to_watch and (amount := await self._store.run_write(operation)) is not None:
                    return self._require_granted(amount)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._settled.wait(), RETRY_SECONDS)

    def _require_granted(self, amount: float) -> float:
        if amount < 0:
            self.refresh_record()
            raise ModelError(Phrase("learner.overBudget"))
        return amount

    def _try_reserve(
        self, reservation_id: str, holder: str, cost_range: _CostRange | None, is_watch: bool, store: Store
    ) -> float | None:
        """Return -1 if the call is refused, and None if it has to wait. This runs in a transaction."""
        record = ClassRecords(store).get_class(self._class_id)
        highest_cost = record.highest_watch_cost if is_watch else record.highest_cost
        minimum, maximum = cost_range or ((0, inf) if highest_cost is None else (highest_cost, highest_cost))
        available = _get_available(record, is_watch)
        if record.max_cost is not None and (self.is_unpriced or available <= 0 or available < minimum):
            self._refused_costs[is_watch] = minimum
            return -1
        [(reserved,)] = store.execute_sql("SELECT total(amount) FROM reservations WHERE class = ?", record.id)
        free = available - reserved
        # A reply's length is lowered only if waiting cannot help. The watch does not wait if it has the minimum.
        takes_remainder = not reserved or is_watch or maximum == inf
        if free <= 1e-12 or free < (minimum if takes_remainder else maximum):
            return None
        amount = 0 if min(free, maximum) == inf else min(free, maximum)
        cost_if_killed = 0 if maximum == inf else amount
        store.execute_sql(
            "INSERT INTO reservations VALUES (?, ?, ?, ?, ?)", reservation_id, record.id, holder, amount, cost_if_killed
        )
        self._refused_costs[is_watch] = 0
        return cost_if_killed

    def _start_settlement(self, reservation_id: str, cost: float, column: str | None = None) -> asyncio.Task[None]:
        """Replace the reservation, if there is one, by `cost`. `column` gets the highest cost of a complete call."""

        def write_cost(store: Store) -> None:
            store.execute_sql("DELETE FROM reservations WHERE id = ?", reservation_id)
            highest_cost = f", {column} = max(coalesce({column}, 0), ?1)" if column else ""
            store.execute_sql(
                f"UPDATE classes SET spent = spent + ?1{highest_cost} WHERE id = ?2", cost, self._class_id
            )

        async def settle() -> None:
            await self._store.run_write(write_cost)
            self.refresh_record()
            self._settled.set()

        self._tasks.add(task := asyncio.create_task(settle()))
        task.add_done_callback(self._tasks.discard)
        return task

    async def wait_until_settled(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks)
