"""The static embedding model with which texts are compared by meaning. It is never downloaded at run time."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from lessonflow._util.logging import get_logger
from lessonflow.errors import FileError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    type Vector = NDArray[np.floating]
    type Encoder = Callable[[Sequence[str]], Vector]

logger = get_logger(__name__)

BUNDLED_MODEL_DIRECTORY = Path(__file__).parent / "search_model"
"""The build hook puts an English model here."""
_WEIGHTS = "model.safetensors"


def load_encoder(*, is_english: bool) -> "Encoder | None":
    """Return a function from texts to unit vectors, or None if there is no model for the text's language."""
    if directory := os.environ.get("LESSONFLOW_SEARCH_MODEL"):
        if not (Path(directory) / _WEIGHTS).is_file():
            raise FileError(f"LESSONFLOW_SEARCH_MODEL must be the directory of a Model2Vec model, not {directory!r}.")
        return _load_model(Path(directory).absolute())
    if not has_bundled_model():
        logger.warning("lessonflow was installed without its search model, so documents are searched by keywords only.")
        return None
    return load_bundled_encoder() if is_english else None


def has_bundled_model() -> bool:
    return (BUNDLED_MODEL_DIRECTORY / _WEIGHTS).is_file()


def load_bundled_encoder() -> "Encoder":
    return _load_model(BUNDLED_MODEL_DIRECTORY)


@cache
def _load_model(directory: Path) -> "Encoder":
    from model2vec import StaticModel

    model = StaticModel.from_pretrained(directory, normalize=True)
    return lambda texts: model.encode(texts).astype("float32")
