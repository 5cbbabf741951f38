"""Classify a provider's content filter result as a safety refusal or as another kind of block.

LiteLLM reports both kinds as `content_filter` or `ContentPolicyViolationError`, so the provider's own reason decides.
A block without a known reason counts as a safety refusal, because that one reaches a teacher.
"""

import re
from collections.abc import Set

from lessonflow.errors import ModelError
from lessonflow.languages import Phrase
from lessonflow.models.protocol import SafetyRefusalError

_PROTECTED_MATERIAL_REASONS = {"recitation", "image_recitation", "protected_material_text", "protected_material_code"}
_NON_SAFETY_REASONS = _PROTECTED_MATERIAL_REASONS | {
    # Gemini's finish reasons. SPII is sensitive personally identifiable information.
    *("language", "spii", "other", "image_other", "no_image"),
    # Azure's filter categories.
    *("personally_identifiable_information", "ungrounded_material"),
}
_BLOCK_PATTERN = re.compile(
    r"ContentPolicyViolation|ResponsibleAIPolicyViolation|content[_ ]policy[_ ]violation|content management policy"
    r"|\bcode\W+content_filter\b|violating our usage policy|(the|our) safety system"
    r"|requires moderation|input was flagged|Content Exists Risk|data_?inspection_?failed|violates usage guidelines"
    r"|blocked by content filtering policy|\bPROHIBITED_CONTENT\b",
    re.IGNORECASE,
)
_FILTERED_CATEGORY_PATTERN = re.compile(r"(\w+)\W+\{[^{}]*\bfiltered\W+true", re.IGNORECASE)
"""An entry of Azure's `content_filter_result`, as JSON or as a Python literal."""
INVALID_OUTPUT_PATTERN = "model produced invalid content"
"""Azure's transient server error, which LiteLLM misreports as a policy violation."""


def create_block_error(reasons: Set[str]) -> ModelError:
    """Return the error for a blocked request or reply.

    Args:
        reasons: The provider's native finish reasons and filter categories, in lower case. May be empty.
    """
    if not reasons or reasons - _NON_SAFETY_REASONS:
        return SafetyRefusalError(Phrase("model.refused"))
    if reasons & _PROTECTED_MATERIAL_REASONS:
        return ModelError(Phrase("model.protectedMaterial"))
    return ModelError(Phrase("model.blocked", reason=", ".join(sorted(reasons))))


def detect_block_error(error: Exception) -> ModelError | None:
    """Return the error to raise if `error` reports a content filter, else None."""
    # LiteLLM keeps Azure's filter categories out of the message, and the code of an error inside a stream too.
    stream_error = getattr(error.__context__, "body", None) or ""
    text = f"{type(error).__name__}: {error} {getattr(error, 'provider_specific_fields', None) or ''} {stream_error}"
    if not _BLOCK_PATTERN.search(text) or INVALID_OUTPUT_PATTERN in text:
        return None
    if "blocked by content filtering policy" in text:  # Anthropic's filter against reproducing published text.
        return create_block_error({"recitation"})
    return create_block_error({category.lower() for category in _FILTERED_CATEGORY_PATTERN.findall(text)})
