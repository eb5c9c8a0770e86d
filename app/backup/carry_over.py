"""Repeating, in a database that was just restored, the erasures and payments made since its backup."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from app.accounts.callers import Caller
from app.backup.history import Forgotten, History, PaidBatch, Roll
from app.db.counters import reserve_ids
from app.db.erasures import fingerprint
from app.db.schema import whole_schema
from app.db.tables.erasures import erasures
from app.db.tables.fieldwork import identities, paid_ids, payment_batches, payments
from app.db.tables.participants import participant_keys, participants
from app.db.tables.studies import studies
from app.participants.erasure import erase_within
from app.studies.service import audit

_RESTORE = Caller(None, "A restore", is_admin=True)

People = dict[str, Row[Any]]
"""The restored participants, by fingerprint."""


@dataclass(frozen=True)
class CarriedOver:
    erasures: int
    erasures_were_read: bool
    batches: int | None  # none if they could not be read
    unexplained: dict[str, list[str]]
    """By study, the real people who are back, though the old database neither had them nor recorded an erasure."""


def carry_over(tx: Connection, history: History, saved_at: datetime) -> CarriedOver:
    """Apply the old database's history to the restored one, whose backup was saved at `saved_at`."""
    reserve_ids(tx, history.last_ids or {})
    query = select(participants, studies.c.join_code, studies.c.name).join_from(participants, studies)
    people = {fingerprint(row.pseudonym, row.created_at): row for row in tx.execute(query)}
    batches = (
        None if history.batches is None else sum(_add_batch(tx, each, people) for each in history.batches)
    )
    if history.forgotten:
        _forget(tx, history.forgotten, people)

    erased = {
        row["fingerprint"]: row["withdrew"] for row in history.erasures or () if row["fingerprint"] in people
    }
    unexplained = defaultdict(list)
    if history.roll:
        absent = {
            key: row for key, row in people.items() if key not in history.roll.people and key not in erased
        }
        erased |= _explained_by_log(absent, history.roll, saved_at)
        for key, row in absent.items():
            if key not in erased and row.cohort == "real":
                unexplained[f"{row.name} (study {row.study_id})"].append(row.pseudonym)
    _erase(tx, erased, people)
    known = set(tx.scalars(select(erasures.c.fingerprint)))
    if others := [row for row in history.erasures or () if row["fingerprint"] not in known]:
        tx.execute(insert(erasures), others)  # for a later restore of another backup
    were_read = history.erasures is not None or history.roll is not None
    return CarriedOver(len(erased), were_read, batches, dict(unexplained))


def _explained_by_log(absent: People, roll: Roll, saved_at: datetime) -> dict[str, bool]:
    """Find the absent people whom an earlier ElicitLab erased, and whether each withdrew.

    Being absent proves nothing, as the backup may be the newer of the two. So a study's absent people count as
    erased only if its log has an erasure, since the backup, for every one of them.
    """
    by_study = defaultdict(list)
    for key, row in absent.items():
        by_study[row.join_code].append(key)
    found: dict[str, bool] = {}
    for join_code, keys in by_study.items():
        since = [each for each in roll.logged_erasures if each.join_code == join_code and each.at > saved_at]
        if len(keys) <= len(since):
            found |= {key: each.withdrew for key, each in zip(keys, since, strict=False)}
    return found


def _erase(tx: Connection, withdrew_by_person: dict[str, bool], people: People) -> None:
    for key, withdrew in withdrew_by_person.items():
        erase_within(tx, people[key].study_id, people[key].pseudonym, None if withdrew else _RESTORE)
    if withdrew_by_person and tx.dialect.name == "sqlite":
        _cascade_deletions(tx)


def _cascade_deletions(tx: Connection) -> None:
    """Do what SQLite's foreign keys would have done, as they are off while the schema changes."""
    for table in whole_schema().sorted_tables:
        for key in table.foreign_keys:
            orphaned = key.parent.is_not(None) & key.parent.not_in(select(key.column))
            change = delete(table) if key.ondelete == "CASCADE" else update(table).values({key.parent: None})
            tx.execute(change.where(orphaned))


def _add_batch(tx: Connection, batch: PaidBatch, people: People) -> bool:
    """Add a batch that the backup lacks, so that nobody in it is paid again. Returns whether it was added."""
    study_id = tx.scalar(select(studies.c.id).where(studies.c.join_code == batch.join_code))
    theirs = select(func.count()).select_from(payment_batches).filter_by(study_id=study_id)
    same = {name: batch.row[name] for name in ("created_at", "source", "currency", "prolific_study")}
    if study_id is None or tx.scalar(theirs.filter_by(**same)):
        return False
    number = 1 + tx.execute(theirs).scalar_one()
    added = insert(payment_batches).values(study_id=study_id, number=number, **batch.row)
    batch_id = tx.scalar(added.returning(payment_batches.c.id))
    already_paid = set(tx.scalars(select(payments.c.participant_id)))
    lines = [
        {"participant_id": people[key].id, "cents": cents}
        for key, cents in batch.cents_by_person.items()
        if key in people and people[key].id not in already_paid
    ]
    for table, rows in ((payments, lines), (paid_ids, [{"digest": each} for each in batch.paid_ids])):
        if rows:
            tx.execute(insert(table).values(batch_id=batch_id), rows)
    audit(tx, study_id, _RESTORE.name, f"Kept payment batch {number}, which was made after the backup")
    return True


def _forget(tx: Connection, forgotten: Forgotten, people: People) -> None:
    for secret_hash in forgotten.keys:
        tx.execute(update(participant_keys).filter_by(secret_hash=secret_hash).values(state="forgotten"))
    for key in forgotten.people & people.keys():
        tx.execute(update(identities).filter_by(participant_id=people[key].id).values(needs_return_code=True))
