"""The workflow's images that a message displays."""

from collections.abc import Iterator
from pathlib import Path

from lessonflow.engine import Message, RunSnapshot
from lessonflow.errors import FileError
from lessonflow.files.reading import read_path, resolve_workflow_path
from lessonflow.languages import Phrase
from lessonflow.workflow.images import iter_images


def iter_image_targets(snapshot: RunSnapshot, message: Message) -> Iterator[tuple[str, str]]:
    """Yield each Markdown target in `message` that is in the workflow's `images`, with the name that it has there.

    A model's reply cannot display an image that its step was not given, and a user's message displays none.
    """
    if message.step is None or "![" not in message.text:
        return
    scope, local_name = snapshot.version.resolve(message.node)
    node = scope.definition.nodes.get(local_name)
    # A caller's images count too, because its inputs may be questions that name them.
    scopes = (version for prefix, version in snapshot.version.scopes.items() if message.node.startswith(prefix))
    names = {name for version in scopes for name in version.definition.images}
    names.difference_update(node.get_excluded_resources() if node else ())
    yield from ((match[1], name) for match, name in iter_images(message.text, names) if name)


def load_image(snapshot: RunSnapshot, directory: Path, message_id: str, target: str) -> str:
    """Return the data URL of an image that the message `message_id` displays."""
    message = next((message for message in reversed(snapshot.messages) if message.id == message_id), None)
    name = dict(iter_image_targets(snapshot, message)).get(target) if message else None
    if name is None or not (data_url := read_path(resolve_workflow_path(directory, name), name).image):
        raise FileError(Phrase("problem.notAnImage", name=target))
    return data_url
