"""Models behind one small protocol, and the rule that picks one."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

from lessonflow.errors import ModelError
from lessonflow.models.config import consent, user_config
from lessonflow.models.config.catalogue import LM_STUDIO, OLLAMA, get_provider
from lessonflow.models.embedded.local_files import DEFAULT, SMALLER, find_model_file
from lessonflow.models.embedded.model import LocalModel
from lessonflow.models.function import CustomModelAdapter, FunctionModel
from lessonflow.models.protocol import CustomModel, Listener, Model, ModelWrapper, Reply
from lessonflow.models.providers.litellm_model import ProviderModel
from lessonflow.models.providers.lm_studio import LMStudioModel
from lessonflow.models.providers.ollama import OllamaModel
from lessonflow.models.rehearsal import REHEARSAL, Rehearsal
from lessonflow.models.request import Request

__all__ = [
    "Listener",
    "LocalModel",
    "Model",
    "ModelChoice",
    "Reply",
    "Request",
    "fitting_model",
    "get_embedded_model",
    "lacks_default_model",
    "resolve_model",
]

ModelChoice = str | Callable[[Request], Any] | CustomModel | None
known_models: dict[tuple[str, str], Model] = {}
"""One for each name and address, so that a server's unsupported parameters are detected once."""


def resolve_model(choice: ModelChoice, in_workflow: str | None, directory: Path) -> Model:
    """The first of the caller's choice, the workflow's, `LESSONFLOW_MODEL`, the user's kept choice and `local`."""
    if hasattr(choice, "complete"):
        if isinstance(choice, type):
            raise ModelError(f"model is the class {choice.__name__}. Pass an instance, such as {choice.__name__}().")
        return choice if isinstance(choice, Model) else CustomModelAdapter(cast("CustomModel", choice))
    if callable(choice):
        return FunctionModel(choice)
    if not isinstance(choice, str | None):
        raise ModelError(f'A model is a name such as "local", a function or an lf.Model, not {type(choice).__name__}.')
    name = (choice or in_workflow or _get_default_model_name() or "local").strip()
    from_workflow = not choice and bool(in_workflow)
    if name.lower() == REHEARSAL:
        return Rehearsal()
    if name.partition("/")[0].lower() != "local":
        awaits_consent = from_workflow and consent.get_prefix(name) in consent.pending_prefixes
        return consent.AwaitingConsent(get_remote_model(name)) if awaits_consent else get_remote_model(name)
    source = name[len("local/") :]
    path = ((directory if from_workflow else Path.cwd()) / Path(source).expanduser()).resolve()
    if source and path.exists():
        if from_workflow and not path.is_relative_to(directory.resolve()):
            raise ModelError(f'A workflow reads nothing outside its own directory. To use "{name}", pass it as model=.')
        return get_embedded_model(path)
    return get_embedded_model(source)


def _get_default_model_name() -> str:
    return os.environ.get("LESSONFLOW_MODEL") or user_config.load_config().model


def get_remote_model(name: str) -> Model:
    provider = get_provider(name)
    model_class = OllamaModel if provider is OLLAMA else LMStudioModel if provider is LM_STUDIO else ProviderModel
    model = model_class(name)
    return known_models.setdefault((name, model.get_address()), model)


def lacks_default_model(model: Model) -> bool:
    """Whether `model` is the default embedded model, and is not on this computer or does not fit in its memory."""
    while isinstance(model, ModelWrapper):
        model = model.model
    if not isinstance(model, LocalModel) or model is not get_embedded_model(""):
        return False
    return find_model_file(DEFAULT) is None or model.get_blocking_error() is not None


def fitting_model() -> str:
    """`LESSONFLOW_MODEL` or the connected model, or else the largest embedded model that fits in memory."""
    if name := _get_default_model_name():
        return name
    if not get_embedded_model("").get_blocking_error():
        return "local"
    if error := get_embedded_model(SMALLER).get_blocking_error():
        raise ModelError(error)
    return f"local/{SMALLER}"


@cache
def get_embedded_model(source: str | Path) -> LocalModel:
    """One copy in memory, however many runs use it."""
    return LocalModel(source)
