"""The dashboard's forms that were sent in the last day. A row holds nothing that was typed."""

from sqlalchemy import Column, LargeBinary, Table, Text

from app.db.tables.base import created_at, metadata

form_submissions = Table(
    "form_submissions",
    metadata,
    Column("key_hash", Text, primary_key=True),
    Column("reply", LargeBinary),  # the encrypted headers of the redirect; null while the form is acted on
    created_at(),
)
