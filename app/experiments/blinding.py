"""When a study that hides its comparisons showed them, which it does while it is closed."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, func, select

from app.db.tables.participants import participants
from app.db.tables.studies import audit_log, designs
from app.studies.model import Design
from app.studies.people import CLOSED_ACTION

_RESUMED_ACTIONS = ("Opened the study", "Paused the study")


@dataclass(frozen=True)
class Closure:
    """A time during which the study was closed. `finished` counts the real subjects who were done by then."""

    closed_at: datetime
    reopened_at: datetime | None
    finished: int


def fixed_at(db: Connection, design: Design) -> datetime:
    """When the study's current design last changed in more than its texts."""
    theirs = designs.c.study_id == design.study_id
    changed = select(func.coalesce(func.max(designs.c.version), 0)).where(
        theirs, designs.c.digest != design.digest
    )
    since = select(func.min(designs.c.created_at)).where(theirs, designs.c.version > db.scalar(changed))
    return db.scalar(since) or design.created_at


def closures(db: Connection, design: Design) -> list[Closure]:
    """Every closing since the current design was fixed, oldest first, as the audit log records them."""
    changes = select(audit_log.c.action, audit_log.c.created_at).where(
        audit_log.c.study_id == design.study_id,
        audit_log.c.action.in_([CLOSED_ACTION, *_RESUMED_ACTIONS]),
        audit_log.c.created_at >= fixed_at(db, design),
    )
    entries = db.execute(changes.order_by(audit_log.c.id)).all()
    following = [*(entry.created_at for entry in entries[1:]), None]
    real = (participants.c.study_id == design.study_id) & (participants.c.cohort == "real")
    done = select(func.count()).where(real)
    return [
        Closure(at, reopened_at, db.execute(done.where(participants.c.finished_at <= at)).scalar_one())
        for (action, at), reopened_at in zip(entries, following, strict=False)
        if action == CLOSED_ACTION
    ]


def unblinding_sentences(db: Connection, design: Design) -> list[str]:
    """One sentence for each time that the study was closed and then reopened."""
    return [
        f"The comparisons were not hidden throughout. The study was closed at {_utc(closure.closed_at)}, when"
        f" {closure.finished:,} of its real subjects had finished, and the experimenters could read its results"
        f" until it was reopened at {_utc(closure.reopened_at)}."
        for closure in closures(db, design)
        if closure.reopened_at
    ]


def _utc(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"
