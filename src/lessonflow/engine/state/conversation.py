"""The conversation history that is sent to models."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from lessonflow.engine.state.messages import Message
from lessonflow.engine.state.snapshot import MemorySnapshot
from lessonflow.files.content import quote_document
from lessonflow.models.request import Turn, add_turn

_MESSAGE_OVERHEAD_BYTES = 15
"""An estimate of the role and separator tokens of each message."""


def append_attachment_names(text: str, files: Sequence[str]) -> str:
    return f"{text}\n(Attached: {', '.join(files)})".strip() if files else text


def build_variables(snapshot: MemorySnapshot, message: str) -> dict[str, Any]:
    """The variables that are in scope in an expression."""
    return {
        "state": snapshot.memory,
        "documents": snapshot.documents,
        "message": message,
        "score": snapshot.score.record,
    }


def count_bytes(text: str) -> int:
    """Measure `text` in bytes, which predict the token count better than characters do across scripts."""
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


class Conversation:
    def __init__(self) -> None:
        self._messages: list[tuple[str, str]] = []
        self._turns: list[Turn] = []
        self._byte_offsets = [0]
        """The cumulative size before each message, followed by the total size."""
        self._saved_message_indexes: dict[str, int] = {}
        """For each memory field, the index of the latest message that was saved in it."""
        self._user_texts: list[str] = []
        self.latest_user_text = ""
        self.rejected_sizes: dict[str, int] = {}
        """For each model, the size in bytes of the smallest request that it rejected as too long."""

    def __len__(self) -> int:
        return len(self._messages)

    def get_size(self, latest: int | None = None) -> int:
        return self._byte_offsets[-1] - self._byte_offsets[self._get_start_index(latest)]

    def _get_start_index(self, latest: int | None) -> int:
        return 0 if latest is None else max(len(self) - latest, 0)

    def get_variables(self, snapshot: MemorySnapshot) -> dict[str, Any]:
        return build_variables(snapshot, self.latest_user_text)

    def add(
        self,
        role: str,
        text: str,
        files: Sequence[str] = (),
        saved_as: str = "",
        user_texts: Sequence[str] | None = None,
    ) -> None:
        """`user_texts` is the text that the user typed, if `text` contains more, such as a form's labels."""
        if role == "user":
            self.latest_user_text = text
            self._user_texts += [text] if user_texts is None else user_texts
        if text := append_attachment_names(text, files):
            if saved_as:
                self._saved_message_indexes[saved_as] = len(self)
            self._messages.append((role, text))
            self._byte_offsets.append(self._byte_offsets[-1] + count_bytes(text) + _MESSAGE_OVERHEAD_BYTES)
            add_turn(self._turns, role, text)

    def add_message(self, message: Message, user_texts: Sequence[str] | None = None) -> None:
        text = message.text if message.model_text is None else message.model_text
        if not message.is_private:
            self.add(message.role, text, message.files, message.saved_as, user_texts)

    def replace_latest_user_message(self, text: str) -> None:
        """The lists are rebuilt instead of edited, because earlier windows must keep the text that they were sent."""
        index = max(index for index, (role, _) in enumerate(self._messages) if role == "user")
        messages = [*self._messages[:index], ("user", text), *self._messages[index + 1 :]]
        user_texts = self._user_texts
        self._messages, self._turns, self._byte_offsets, self._user_texts = [], [], [0], []
        for role, content in messages:
            self.add(role, content)
        self._user_texts = user_texts

    def iter_user_texts(self) -> Iterator[str]:
        """The texts that the user typed, newest first."""
        return reversed(self._user_texts)

    def get_latest_messages(self, count: int) -> list[tuple[str, str]]:
        """The role and text of the last `count` messages."""
        return self._messages[self._get_start_index(count) :]

    def capture_window(self, latest: int | None = None) -> Callable[[], list[Turn]]:
        """Return, in constant time, a function that builds the current turns, or those of the `latest` messages."""
        if latest is None:
            # Only the last turn can change, by a merge.
            all_turns, fixed_turn_count, last_turn = self._turns, max(len(self._turns) - 1, 0), self._turns[-1:]
            return lambda: list(map(dict.copy, all_turns[:fixed_turn_count] + last_turn))
        messages, start, end = self._messages, self._get_start_index(latest), len(self)

        def build_recent_turns() -> list[Turn]:
            turns: list[Turn] = []
            for role, text in messages[start:end]:
                add_turn(turns, role, text)
            return turns

        return build_recent_turns

    def fit_to_capacity(self, latest: int | None, capacity: int) -> tuple[int | None, str]:
        """Return how many of the `latest` messages fit in `capacity` bytes, and a note that replaces the others.

        The note quotes the first message and those that are saved in memory, such as a lesson's goals.
        """
        start = self._get_start_index(latest)
        if self.get_size(latest) <= capacity:
            return latest, ""
        # `cut_index` advances in strides, so that consecutive requests share a cacheable prefix.
        stride = 1 << (max(capacity // 4, 1).bit_length() - 1)
        stride_count = -(-(self._byte_offsets[-1] - capacity + stride) // stride)
        last_user_index = next(
            (index for index in reversed(range(start, len(self))) if self._messages[index][0] == "user"), start
        )
        cut_index = min(bisect_left(self._byte_offsets, stride_count * stride), last_user_index)
        if cut_index <= start:
            return latest, ""
        candidate_indexes = [
            index
            for index in dict.fromkeys([*sorted(self._saved_message_indexes.values()), 0])
            if start <= index < cut_index
        ]
        quoted_indexes = []
        for index in candidate_indexes:
            if (size := self._byte_offsets[index + 1] - self._byte_offsets[index]) <= stride:
                quoted_indexes.append(index)
                stride -= size
        omitted_count = cut_index - start - len(quoted_indexes)
        note = f"({omitted_count} earlier messages are left out, as the chat is too long for the model.)"
        quotations = [
            quote_document(f"Earlier, from the {self._messages[index][0]}", self._messages[index][1])
            for index in sorted(quoted_indexes)
        ]
        return len(self) - cut_index, "\n\n".join([*quotations, note])
