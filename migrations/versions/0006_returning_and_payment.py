"""Return codes, the state of a browser's key, Prolific's study id, and what a payment batch keeps for good."""

import hmac
import secrets

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_CODE_ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz"


def upgrade() -> None:
    # People who are under way have been shown no return code, so their browsers must go on remembering them.
    op.add_column(
        "participant_keys", sa.Column("state", sa.Text(), nullable=False, server_default="remembered")
    )
    op.add_column("identities", sa.Column("prolific_study", sa.Text(), nullable=True))
    op.add_column(
        "identities", sa.Column("needs_return_code", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("payment_batches", sa.Column("prolific_study", sa.Text(), nullable=True))
    op.add_column("payment_batches", sa.Column("cents", sa.BigInteger(), nullable=True))
    op.add_column("payment_batches", sa.Column("hash_key", sa.Text(), nullable=True))
    return_codes = op.create_table(
        "return_codes",
        sa.Column("participant_id", sa.Integer(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["participant_id"],
            ["participants.id"],
            name=op.f("fk_return_codes_participant_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("participant_id", name=op.f("pk_return_codes")),
        sa.UniqueConstraint("code", name=op.f("uq_return_codes_code")),
    )
    paid_ids = op.create_table(
        "paid_ids",
        sa.Column("batch_id", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["batch_id"], ["payment_batches.id"], name=op.f("fk_paid_ids_batch_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("batch_id", "digest", name=op.f("pk_paid_ids")),
        sqlite_with_rowid=False,
    )
    op.execute(
        "UPDATE payment_batches"
        " SET cents = (SELECT coalesce(sum(cents), 0) FROM payments WHERE batch_id = payment_batches.id)"
        " WHERE currency IS NOT NULL"
    )
    _hash_paid_ids(op.get_bind(), paid_ids)
    with op.batch_alter_table("payment_batches", table_kwargs={"sqlite_autoincrement": True}) as batch:
        batch.alter_column("hash_key", nullable=False)
    _give_return_codes(op.get_bind(), return_codes)


def _hash_paid_ids(tx: sa.Connection, paid_ids: sa.Table) -> None:
    set_key = sa.text("UPDATE payment_batches SET hash_key = :key WHERE id = :batch")
    ids_in_batch = sa.text(
        "SELECT source, recruitment_id FROM payments JOIN identities USING (participant_id)"
        " WHERE batch_id = :batch AND recruitment_id IS NOT NULL"
    )
    for batch in tx.scalars(sa.text("SELECT id FROM payment_batches")).all():
        key = secrets.token_urlsafe(32)
        tx.execute(set_key, {"key": key, "batch": batch})
        digests = {
            hmac.digest(key.encode(), f"{source} {person.casefold()}".encode(), "sha256").hex()
            for source, person in tx.execute(ids_in_batch, {"batch": batch})
        }
        op.bulk_insert(paid_ids, [{"batch_id": batch, "digest": digest} for digest in sorted(digests)])


def _give_return_codes(tx: sa.Connection, return_codes: sa.Table) -> None:
    people = tx.scalars(sa.text("SELECT DISTINCT participant_id FROM participant_keys"))
    rows = [
        {"participant_id": person, "code": "".join(secrets.choice(_CODE_ALPHABET) for _ in range(9))}
        for person in people
    ]
    op.bulk_insert(return_codes, rows)
