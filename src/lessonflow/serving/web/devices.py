"""Which learner a browser is. A device is the hash of a cookie, and has to confirm its learner after a break."""

import hashlib
import re
import secrets
import time
import unicodedata

from lessonflow._util import background
from lessonflow.engine import Store
from lessonflow.serving.records.classes import ClassRecord
from lessonflow.serving.records.learners import LearnerRecords
from lessonflow.serving.web.page_connection import Refusal

BREAK_SECONDS = 15 * 60
"""After this long without input, a device asks who is there."""
_LAST_SEEN_INTERVAL_SECONDS = 60
MIN_SECRET_ID_LENGTH = 16
"""A participant's id of this length cannot be guessed, so it is enough to continue on another device."""
PARTICIPANT_ID = re.compile(r"[\w.@-]{1,100}")
"""Excludes a placeholder that a recruitment site has not filled in, which all participants would share."""
SIGNED_OUT = Refusal(4001)
ASK_NAME, ASK_CODE, ASK_YES_NO = (Refusal(4002, reason) for reason in (b"name", b"code", b"yes-no"))


def hash_secret(secret: str) -> str:
    """Only this hash is stored, so that read access to the store does not allow impersonation."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()[:16]


def _split_name(name: str) -> list[str]:
    return unicodedata.normalize("NFKC", name).casefold().split()


class Devices:
    def __init__(self, store: Store) -> None:
        self._store, self._learners = store, LearnerRecords(store)

    def get_learner(self, device: str) -> str | None:
        return record.learner if (record := self._learners.get_device(device)) else None

    def is_signed_out(self, device: str, class_id: str) -> bool:
        if (record := self._learners.get_device(device)) is None:
            return False
        member = self._learners.get_member(class_id, record.learner or "")
        return record.learner is None or bool(member and member.is_removed)

    def start_break(self, device: str) -> None:
        self._learners.set_last_seen(device, 0)

    def admit(self, device: str, class_record: ClassRecord) -> str | Refusal:
        """Return the learner of a device that connects. A new device becomes a new learner, except in a study."""
        class_id, learners = class_record.id, self._learners
        if self.is_signed_out(device, class_id):
            return SIGNED_OUT
        record = learners.get_device(device)
        member = learners.get_member(class_id, record.learner or "") if record else None
        if class_record.participant_parameter and not member:
            return ASK_CODE
        if record is None or record.learner is None:
            with self._store.transaction(sync=False):
                learners.assign_device(device, learner := learners.create_learner(class_id))
            return learner
        if not member or time.time() - record.last_seen > BREAK_SECONDS:
            if learners.has_any_data(record.learner):
                return self._get_question(record.learner)
            self._confirm(device, class_id, record.learner)
        return record.learner

    def _get_question(self, learner: str) -> Refusal:
        return ASK_NAME if self._learners.get_name(learner) else ASK_YES_NO

    def check_presence(self, device: str, learner: str, is_active: bool) -> Refusal | None:
        """Record an open page's activity, or return why it has to close."""
        record = self._learners.get_device(device)
        if record is None or record.learner != learner:
            return SIGNED_OUT
        idle_seconds = time.time() - record.last_seen
        if is_active and idle_seconds > _LAST_SEEN_INTERVAL_SECONDS:
            write = self._store.run_write(lambda store: LearnerRecords(store).set_last_seen(device, time.time()))
            background.submit_coroutine(write)
        return self._get_question(learner) if not is_active and idle_seconds > BREAK_SECONDS else None

    def try_confirm(self, device: str, class_id: str, answer: str) -> bool:
        """End a break, if `answer` is the learner's name, first name or code. Without a name, any answer does."""
        if (learner := self.get_learner(device)) is None:
            return False
        words = _split_name(self._learners.get_name(learner))
        is_match = _split_name(answer) in (words, words[:1]) or self._learners.find_learner_by_code(answer) == learner
        if is_match or not words:
            self._confirm(device, class_id, learner)
        return is_match or not words

    def _confirm(self, device: str, class_id: str, learner: str) -> None:
        self._learners.add_member(class_id, learner)
        self._learners.set_last_seen(device, time.time())

    def create_secret(self, learner: str | None = None) -> str:
        """Return a new cookie's value, which is signed in if `learner` is given."""
        secret = secrets.token_hex(16)
        if learner:
            self._learners.assign_device(hash_secret(secret), learner)
        return secret

    def find_participant(self, class_id: str, participant: str) -> str | None:
        """Return the learner whom the link's id signs in, creating them if necessary. None if it takes their code."""
        with self._store.transaction(sync=False):
            if (member := self._learners.find_participant(class_id, participant)) is None:
                return self._learners.create_learner(class_id, participant=participant)
        is_enough = len(participant) >= MIN_SECRET_ID_LENGTH or not self._learners.has_work(class_id, member.learner)
        return member.learner if is_enough and not member.is_removed else None

    async def discard_visitor(self, class_id: str, learner: str) -> None:
        """Delete a learner who did nothing before they entered their code, so that they count in no figure."""
        member = self._learners.get_member(class_id, learner)
        is_visitor = member and not (member.participant or self._learners.has_work(class_id, learner))
        if is_visitor and not self._learners.count_devices(learner):
            await self._learners.delete_member(class_id, learner)
