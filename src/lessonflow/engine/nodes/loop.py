"""The loop node."""

from collections import Counter

from lessonflow.engine.context.step_context import Outcome, StepContext
from lessonflow.engine.events import LoopPosition
from lessonflow.engine.nodes.subagent import evaluate_items
from lessonflow.engine.state.snapshot import compute_item_key
from lessonflow.workflow.expressions.randomness import RANDOM, RandomSource
from lessonflow.workflow.nodes import Loop


async def run_step(node: Loop, context: StepContext) -> Outcome:
    epoch = context.run_counts.get(context.environment.prefix + node.restart_after, 0) if node.restart_after else 0
    state = context.snapshot.loops.get(context.node)
    state = state if state and state.position.epoch == epoch else None
    # A list such as sample(state.bank, 5) is drawn once for each pass.
    random = RandomSource(context.random.seed, state.position.random_epoch if state else context.random.epoch)
    items = evaluate_items(node.items, context.variables | {RANDOM: random})
    context.random.is_used |= random.is_used and not state
    consumed_keys = state.delivered_keys if state else ()
    # Items are identified by a digest, so that editing the list skips none. Duplicates are counted separately.
    unmatched_counts, remaining_items = Counter(consumed_keys), []
    for item in items:
        unmatched_counts[key := compute_item_key(item)] -= 1
        if unmatched_counts[key] < 0:
            remaining_items.append((key, item))
    if not remaining_items:
        return Outcome("on_done")
    key, item = remaining_items[0]
    position = LoopPosition(key, len(items) - len(remaining_items) + 1, len(items), epoch, first=not consumed_keys)
    position.random_epoch = random.epoch if random.is_used else 0
    return Outcome("next", wrote={str(node.save_as): item}, loop=position)
