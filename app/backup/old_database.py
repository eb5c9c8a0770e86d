"""The database that a restore replaces: whether it can be read, and getting it out of the way."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path

from sqlalchemy import Connection, exists, inspect, select, text
from sqlalchemy.exc import DBAPIError

from app.backup.layout import tables_at
from app.core.errors import ConflictError
from app.db.engine import APPLICATION_NAME, Database
from app.db.migrate import NewerDatabaseError, revision_of
from app.db.private_files import dated_name
from app.db.schema import whole_schema
from app.db.tables.base import now

_LEFT_BY_STARTING = {"setup_links", "sign_in_attempts"}
_SQLITE_DAMAGE = (
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_ERROR,
    sqlite3.SQLITE_CONSTRAINT,
)
# The starts of the codes for corruption, bad values and broken constraints, and a missing file, table or column.
_POSTGRES_DAMAGE = ("XX", "22", "23", "58P01", "42P01", "42703")
_OTHER_SESSIONS = text("""
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND application_name = :name AND pid <> pg_backend_pid()
""")


class UnreadableError(Exception):
    """The database is damaged, or from a newer ElicitLab. The message completes "The database ..."."""


@contextmanager
def noticing_damage() -> Iterator[None]:
    """Raise `UnreadableError` for a fault in the database itself, but not for one that is locked, full or down."""
    try:
        yield
    except NewerDatabaseError:
        raise UnreadableError("was written by a newer ElicitLab") from None
    except DBAPIError as error:
        if not _is_damage(error.orig):
            raise
        cause = str(error.orig).partition("\n")[0].partition(" with text ")[0]  # that would quote the data
        raise UnreadableError(f"is damaged ({cause})") from None
    except (ValueError, TypeError, LookupError):
        raise UnreadableError("is damaged (a value cannot be read)") from None


def _is_damage(error: BaseException | None) -> bool:
    if isinstance(error, sqlite3.Error):
        # Text that is not UTF-8 has no code. The higher bytes of a code only refine it.
        return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in _SQLITE_DAMAGE
    return (getattr(error, "sqlstate", None) or "").startswith(_POSTGRES_DAMAGE)


def holds_data(db: Connection) -> bool:
    """Whether anything was stored beyond what merely starting a server leaves."""
    revision = revision_of(db)
    if revision is None:
        if {"studies", "designs"} <= set(inspect(db).get_table_names()):
            raise UnreadableError("is damaged (its schema's version is missing)")
        return False
    kept = (table for name, table in tables_at(revision).items() if name not in _LEFT_BY_STARTING)
    return any(db.scalar(select(exists().select_from(table))) for table in kept)


def check_integrity(db: Connection) -> None:
    """Look for damage that reading each row would not reveal. PostgreSQL has no such check built in."""
    if db.dialect.name != "sqlite":
        return
    if db.exec_driver_sql("PRAGMA integrity_check(1)").scalar() != "ok":
        raise UnreadableError("is damaged (it fails SQLite's integrity check)")
    if db.exec_driver_sql("PRAGMA foreign_key_check").first():
        raise UnreadableError("is damaged (some rows refer to rows that are missing)")


def refuse_in_use(database: Database) -> None:
    """A running server would go on with people and designs from the data that have gone."""
    in_use = ConflictError(f"{database} is in use. Stop every ElicitLab server on it, then restore.")
    if database.file is None:
        with database.read() as db:
            others = db.scalar(_OTHER_SESSIONS, {"name": APPLICATION_NAME})
        if others:
            raise in_use
        return
    database.close()
    with closing(sqlite3.connect(database.file, timeout=0.5, isolation_level=None)) as probe:
        try:  # even an idle connection holds a lock that this conflicts with
            probe.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY or _is_locked(database.file):
                raise in_use from None


def _is_locked(file: Path) -> bool:
    """Whether another process has locked a file that SQLite refuses to open. Windows will not rename such a file."""
    if sys.platform == "win32":
        return False
    import fcntl

    with file.open("r+b") as opened:
        try:
            fcntl.lockf(opened, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return True
    return False


def lock_tables(tx: Connection, revision: str) -> None:
    """Keep out other writers until the transaction ends. On SQLite, `changing_schema` has done so already."""
    if tx.dialect.name == "postgresql":
        tx.exec_driver_sql(f"LOCK TABLE {', '.join(_quoted_names(tx, revision))}")


def drop_tables(tx: Connection, revision: str) -> None:
    """Drop ElicitLab's tables, and leave those of other programs."""
    names = _quoted_names(tx, revision)
    for dropped in names if tx.dialect.name == "sqlite" else [", ".join(names)]:
        tx.exec_driver_sql(f"DROP TABLE {dropped}")


def _quoted_names(tx: Connection, revision: str) -> list[str]:
    return [tx.dialect.identifier_preparer.quote(name) for name in (*tables_at(revision), "alembic_version")]


def set_file_aside(file: Path) -> Path:
    """Rename a SQLite file that nobody has open, together with its log. Returns the new name."""
    aside = dated_name(file.parent, f"{file.stem}-before-restore", ".db")
    for ending in ("-shm", "-wal", "-journal", ""):
        with suppress(FileNotFoundError):
            Path(f"{file}{ending}").rename(f"{aside}{ending}")
    return aside


def set_tables_aside(tx: Connection) -> str:
    """Move ElicitLab's PostgreSQL tables into a new schema, without reading them. Returns the schema's name."""
    found, quote = inspect(tx), tx.dialect.identifier_preparer.quote
    names = (f"before_restore_{now():%Y_%m_%d}_{number}" for number in count(1))
    schema = next(name for name in names if not found.has_schema(name))
    known = {*whole_schema().tables, "alembic_version"}
    # A newer ElicitLab's further tables are recognised by how it names their primary keys.
    ours = [
        name
        for name in found.get_table_names()
        if name in known or found.get_pk_constraint(name)["name"] == f"pk_{name}"
    ]
    tx.exec_driver_sql(f"CREATE SCHEMA {schema}")
    for name in ours:
        tx.exec_driver_sql(f"ALTER TABLE {quote(name)} SET SCHEMA {schema}")
    return schema
