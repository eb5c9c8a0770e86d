"""The record of sent forms, which lets every server process tell a repeat from a first sending."""

import hashlib
import hmac
import json
from dataclasses import dataclass
from datetime import timedelta
from io import BufferedReader
from typing import Self, cast

from sqlalchemy import delete, select, update
from sqlalchemy.dialects import postgresql, sqlite
from starlette.datastructures import FormData, UploadFile

from app.db.engine import Database
from app.db.tables.base import now
from app.db.tables.forms import form_submissions

KEPT_FOR = timedelta(days=1)

Reply = list[tuple[str, str]]
"""The headers of the redirect that answered a form: where to go, and the cookies to set."""


@dataclass(frozen=True)
class Submission:
    """One form with one content. Only the browser that has the form can work out `secret`."""

    secret: bytes

    @classmethod
    def of(cls, form_key: str, address: str, form: FormData) -> Self:
        """Identify a sent form by its page's random key, its address, its fields and its files."""
        fields = [(name, _content(value)) for name, value in form.multi_items()]
        return cls(hmac.digest(form_key.encode(), json.dumps([address, fields]).encode(), "sha256"))

    def claim(self, database: Database) -> bool:
        """Take the right to act on the form. Of several callers, only one gets it."""
        insert = (sqlite if database.is_sqlite else postgresql).insert(form_submissions)
        claimed = insert.values(key_hash=self._key_hash).on_conflict_do_nothing()
        with database.write() as tx:
            tx.execute(delete(form_submissions).where(form_submissions.c.created_at < now() - KEPT_FOR))
            return tx.scalar(claimed.returning(form_submissions.c.key_hash)) is not None

    def settle(self, database: Database, reply: Reply | None) -> None:
        """Keep the reply for repeats. Without one nothing was done, and the form may be sent again."""
        own = form_submissions.c.key_hash == self._key_hash
        with database.write() as tx:
            if reply is None:
                tx.execute(delete(form_submissions).where(own))
            else:
                encrypted = self._cipher(json.dumps(reply).encode())
                tx.execute(update(form_submissions).where(own).values(reply=encrypted))

    def reply(self, database: Database) -> Reply | None:
        """The reply to the first sending, once it has one."""
        with database.read() as db:
            encrypted = db.scalar(
                select(form_submissions.c.reply).where(form_submissions.c.key_hash == self._key_hash)
            )
        return [(name, value) for name, value in json.loads(self._cipher(encrypted))] if encrypted else None

    @property
    def _key_hash(self) -> str:
        return hashlib.sha256(self.secret).hexdigest()

    def _cipher(self, data: bytes) -> bytes:
        """Encrypt or decrypt, with SHAKE256 as a stream cipher. Each secret encrypts a single reply.

        A reply's cookies may hold a session, a token or an invitation, and its address a pseudonym.
        """
        stream = hashlib.shake_256(self.secret).digest(len(data))
        return bytes(a ^ b for a, b in zip(data, stream, strict=True))


def _content(value: str | UploadFile) -> str:
    return (
        value
        if isinstance(value, str)
        else hashlib.file_digest(cast(BufferedReader, value.file), "sha256").hexdigest()
    )
