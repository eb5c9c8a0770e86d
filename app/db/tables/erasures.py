"""The erasures that restoring an earlier backup must repeat."""

from sqlalchemy import Boolean, Column, Table, Text

from app.db.tables.base import created_at, metadata

# No row refers to a study, so it outlives the study's deletion.
erasures = Table(
    "erasures",
    metadata,
    Column("fingerprint", Text, primary_key=True),  # see app.db.erasures
    Column("withdrew", Boolean, nullable=False),  # otherwise an experimenter erased them
    created_at(),
)
