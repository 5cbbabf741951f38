"""Deep linking: a teacher chooses which published assignment a link in their course copies."""

import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, cast

from pylti1p3.deep_link import DeepLink
from pylti1p3.deep_link_resource import DeepLinkResource
from pylti1p3.lineitem import LineItem

from lessonflow.engine import Workflow
from lessonflow.languages import Phrase
from lessonflow.serving.lti.keys import ToolKey
from lessonflow.serving.lti.launch import Launch
from lessonflow.serving.lti.pages import Choice
from lessonflow.serving.lti.platforms import LtiError, validate_url
from lessonflow.serving.records.classes import Assignment, ClassRecords

TEMPLATE_PARAMETER = "lessonflow_assignment"
"""The custom parameter of a link. An LMS keeps it when the course is copied."""
LINE_ITEM_MAXIMUM = 100
"""A run's maximum is not known in advance. The platform rescales each score to this, or to the teacher's own."""
RESPONSE_LIFETIME_SECONDS = 3600


@lru_cache(maxsize=256)
def _can_be_scored(bundle: str) -> bool:
    """Whether the workflow has points, or takes files, for which the teacher can return marks."""
    return any(
        node.type == "question"
        or node.get_score()
        or any(spec.takes_files for spec in node.get_declared_fields().values())
        for node in Workflow(bundle).version.linked.nodes.values()
    )


def list_choices(
    launch: Launch, key: ToolKey, records: ClassRecords, templates: Sequence[Assignment], lti_url: str
) -> tuple[str, list[Choice]]:
    """Return the platform's return URL, and a signed response for each of `templates`."""
    if launch.claims.get_role() != "staff":
        raise LtiError(Phrase("lti.staffOnly"))
    settings = launch.claims.deep_linking_settings or {}
    return_url = validate_url(str(settings.get("deep_link_return_url", "")))
    deep_link = DeepLink(key.create_registration(launch.platform), launch.claims.deployment_id, cast(Any, settings))
    choices = []
    for template in templates:
        resource = DeepLinkResource().set_url(f"{lti_url}launch").set_title(template.name)
        resource.set_custom_params({TEMPLATE_PARAMETER: template.id})
        if is_scored := any(_can_be_scored(variant.bundle) for variant in records.list_variants(template.id)):
            resource.set_lineitem(LineItem().set_score_maximum(LINE_ITEM_MAXIMUM))
        claims = {name: value for name, value in deep_link.get_message_jwt([resource]).items() if value is not None}
        claims["exp"] = int(time.time()) + RESPONSE_LIFETIME_SECONDS
        token = deep_link.encode_jwt(claims)  # type: ignore[no-untyped-call]
        choices.append(Choice(template.name, Phrase("lti.scored" if is_scored else "lti.unscored"), token))
    return return_url, choices
