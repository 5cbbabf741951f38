"""Static checks, which find problems before any model is called."""

from dataclasses import replace

from lessonflow.workflow.checks import keys, omissions, routes
from lessonflow.workflow.checks.expressions import ExpressionChecker
from lessonflow.workflow.checks.memory_schema import MemorySchema
from lessonflow.workflow.checks.problem import Fix, Problem
from lessonflow.workflow.definition import Definition, find_reachable

__all__ = ["Fix", "MemorySchema", "Problem", "check_definition"]


def check_definition(definition: Definition, memory: MemorySchema) -> list[Problem]:
    """Return the problems, errors first. Errors in an unreachable node become warnings, as they cannot fail a run."""
    reachable_nodes = find_reachable(definition.successors, definition.start_nodes)
    problems = [
        *routes.check_routes(definition, reachable_nodes),
        *keys.check_keys(definition),
        *omissions.check_omissions(definition),
        *memory.type_conflicts,
        *ExpressionChecker(definition, memory).check_expressions(),
    ]
    problems = [
        problem
        if problem.node is None or problem.node in reachable_nodes or not reachable_nodes
        else replace(problem, severity="warning")
        for problem in problems
    ]
    return sorted(dict.fromkeys(problems), key=lambda problem: problem.severity)
