"""Module loggers. Keys are redacted from every record, and no learner's text is logged above the DEBUG level."""

import logging
import os
import traceback
import warnings
from functools import cache

from lessonflow._util.redaction import redact_secrets
from lessonflow.errors import LessonflowError

LEVEL_VARIABLE = "LESSONFLOW_LOG_LEVEL"
_FORMAT = "%(asctime)s %(levelname)s %(name)s: %(message)s"


def get_logger(name: str) -> logging.Logger:
    """Return the logger of the module `name`, with redaction."""
    _configure_from_environment()
    logger = logging.getLogger(name)
    logger.addFilter(_redact_record)
    return logger


def format_traceback(error: BaseException) -> str:
    """The full traceback, with keys redacted."""
    return redact_secrets("".join(traceback.format_exception(error)))


def log_exception(logger: logging.Logger, error: BaseException | None, message: str, *arguments: object) -> None:
    """Log an expected error at INFO level, and an unexpected one at ERROR level with its stack frames.

    An exception's message can quote a learner, so it is included at DEBUG level only.
    """
    is_expected = error is None or isinstance(error, LessonflowError)
    if error is None:
        details = ""
    elif logger.isEnabledFor(logging.DEBUG):
        details = f"\n{format_traceback(error)}"
    else:
        frames = "" if is_expected else "\n" + "".join(traceback.format_tb(error.__traceback__))
        details = f": {type(error).__name__}{frames}"
    logger.log(logging.INFO if is_expected else logging.ERROR, f"{message}%s", *arguments, details.rstrip())


def _redact_record(record: logging.LogRecord) -> bool:
    text = record.getMessage()
    if record.exc_info and record.exc_info[1]:
        text = f"{text}\n{format_traceback(record.exc_info[1])}"
    record.msg, record.args, record.exc_info = redact_secrets(text), None, None
    return True


@cache
def _configure_from_environment() -> None:
    """Without the variable, the application's own logging configuration applies."""
    if not (name := os.environ.get(LEVEL_VARIABLE, "").strip().upper()):
        return
    if (level := logging.getLevelNamesMapping().get(name)) is None:
        warnings.warn(f"{LEVEL_VARIABLE} must be DEBUG, INFO, WARNING or ERROR, not {name!r}.", stacklevel=1)
        return
    logger = logging.getLogger("lessonflow")
    logger.setLevel(level)
    if not logger.hasHandlers():
        logger.addHandler(handler := logging.StreamHandler())
        handler.setFormatter(logging.Formatter(_FORMAT))
