"""Map a launch to the store's records: a course is a class, a link an assignment, and a user a learner."""

from typing import NamedTuple

from lessonflow.engine import Store
from lessonflow.languages import Phrase
from lessonflow.serving.lti.deep_linking import TEMPLATE_PARAMETER
from lessonflow.serving.lti.deliveries import DeliveryQueue
from lessonflow.serving.lti.launch import Claims, Launch, Resource
from lessonflow.serving.lti.platforms import LtiError, Platform, PlatformRecords
from lessonflow.serving.lti.registration import SCORE_SCOPE
from lessonflow.serving.records.classes import Assignment, ClassRecords, normalize_name
from lessonflow.serving.records.learners import LearnerRecords


class Enrolment(NamedTuple):
    assignment: str
    learner: str


class CourseRecords:
    """Each key includes the platform and the course, so no id in a launch can select another course's records."""

    def __init__(self, store: Store) -> None:
        self._store, self._classes, self._learners = store, ClassRecords(store), LearnerRecords(store)

    def enrol_user(self, launch: Launch, templates: list[Assignment]) -> Enrolment:
        """Create what is missing. A link's first launch copies its published version from one of `templates`."""
        claims, role = launch.claims, launch.claims.get_role()
        if not (claims.course and claims.link):
            raise LtiError(Phrase("lti.noCourse"))
        if role == "other":
            raise LtiError(Phrase("lti.noRole"))
        with self._store.transaction():
            class_id = self._ensure_class(launch, claims.course)
            assignment = self._ensure_assignment(class_id, claims, claims.link, templates)
            self._update_line_item(assignment, claims)
            return Enrolment(assignment, self._ensure_learner(class_id, claims, is_preview=role != "learner"))

    def _ensure_class(self, launch: Launch, course: Resource) -> str:
        key = launch.platform.id, launch.claims.deployment_id, course.id
        query = "SELECT class FROM lti_courses WHERE platform = ? AND deployment_id = ? AND context_id = ?"
        if rows := self._store.execute_sql(query, *key):
            return str(rows[0][0])
        record = self._classes.create_class(normalize_name(course.title or "") or course.id, external=True)
        self._store.execute_sql("INSERT INTO lti_courses VALUES (?, ?, ?, ?)", record.id, *key)
        return record.id

    def _ensure_assignment(self, class_id: str, claims: Claims, link: Resource, templates: list[Assignment]) -> str:
        """Choosing another workflow for a link starts a new assignment."""
        template_id = str((claims.custom or {}).get(TEMPLATE_PARAMETER, ""))
        key = class_id, link.id, template_id
        query = "SELECT assignment FROM lti_links WHERE class = ? AND resource_link_id = ? AND template = ?"
        if rows := self._store.execute_sql(query, *key):
            return str(rows[0][0])
        if (template := next((other for other in templates if other.id == template_id), None)) is None:
            raise LtiError(Phrase("lti.noWorkflow"))
        assignment = self._classes.add_assignment(class_id, normalize_name(link.title or "") or template.name)
        self._classes.save_variants(assignment, self._classes.list_variants(template.id), {})
        self._store.execute_sql("INSERT INTO lti_links VALUES (?, ?, ?, ?, '')", assignment.id, *key)
        return assignment.id

    def _update_line_item(self, assignment: str, claims: Claims) -> None:
        """A teacher may enable grades after learners have finished."""
        service = claims.grade_service
        if not (service and service.lineitem and SCORE_SCOPE in service.scope):
            return
        statement = "UPDATE lti_links SET line_item_url = ?1 WHERE assignment = ?2 AND line_item_url != ?1 RETURNING 1"
        if self._store.execute_sql(statement, service.lineitem, assignment):
            DeliveryQueue(self._store).queue_assignment(assignment)

    def _ensure_learner(self, class_id: str, claims: Claims, *, is_preview: bool) -> str:
        key = class_id, claims.sub, is_preview
        query = "SELECT learner FROM lti_users WHERE class = ? AND subject = ? AND preview = ?"
        if rows := self._store.execute_sql(query, *key):
            if claims.name:
                self._learners.rename_learner(rows[0][0], claims.name)
            return str(rows[0][0])
        learner = self._learners.create_learner(class_id, claims.name or "", has_code=False, is_preview=is_preview)
        self._store.execute_sql("INSERT INTO lti_users VALUES (?, ?, ?, ?)", learner, *key)
        return learner

    def find_platform(self, assignment: str) -> Platform | None:
        query = "SELECT platform FROM lti_links JOIN lti_courses USING (class) WHERE assignment = ?"
        rows = self._store.execute_sql(query, assignment)
        return PlatformRecords(self._store).find_platform(rows[0][0]) if rows else None

    def is_enrolled(self, enrolment: Enrolment) -> bool:
        query = "SELECT 1 FROM lti_links JOIN lti_users USING (class) WHERE assignment = ? AND learner = ?"
        return bool(self._store.execute_sql(query, *enrolment))
