"""The views of a learner's page. `src/frontend/page/views.gen.ts` is generated from this module."""

from lessonflow.chat.protocol import View


class CriterionResultView(View):
    criterion: str
    level: str
    points: float | None
    max_points: float


class QuestionResultView(View):
    question: str
    points: float | None
    max_points: float
    feedback: str
    criteria: list[CriterionResultView]


class ResultView(View):
    """The marks and feedback that the teacher has returned on one hand-in."""

    points: float
    max_points: float
    grade: str
    questions: list[QuestionResultView]


class AssignmentLink(View):
    id: str
    name: str
    has_results: bool


class LearnerView(View):
    name: str
    code: str
    can_rename: bool
    """False for a study's participant, and for a learner from an LMS."""
    is_external: bool
    """The learner came from an LMS, so they have no code and cannot sign out."""
    is_preview: bool
    """An instructor tries the assignment."""
    blocking_error: str
    """The reason why the lesson is blocked, or "" if it is not."""
    allows_delete: bool
    """Whether deleting a chat may delete the teacher's copy too."""
    allows_restore: bool
    can_start_run: bool
    needs_start: bool
    """The lesson begins when the learner presses Start, which draws their variant."""
    attempt: int
    """The number that the current run has, or will get with its first answer."""
    max_runs: int | None
    results: list[ResultView]
    assignments: list[AssignmentLink]
    """The class's other assignments that the learner has begun."""


class ShareView(View):
    """One class that the studio's workflow is shared with."""

    assignment_id: str
    class_name: str
    assignment_name: str
    link: str
    qr: str
    other_links: list[str]
    """The link at each of this computer's other addresses."""
    network_port: int | None
    """None if only this computer can open the page."""
    edited: bool
    """Whether the workflow differs from the class's published version."""
    has_alerts: bool
    alert_error: str
    """Why the latest alert was not delivered."""


class SharingView(View):
    """The learners' pages that the studio has started."""

    shares: list[ShareView]
    flags: int
    """The number of unseen flags."""


class ClassOption(View):
    name: str
    max_cost: float | None
    assignment_name: str
    """That of the class's assignment of this workflow, or "" if it has none."""


class SharingOptions(View):
    classes: list[ClassOption]
    age_restriction: str
    """What the provider's terms say about learners under 18, or an empty string."""
