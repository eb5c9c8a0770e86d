"""Which page made each save, and revisions for what experts type."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for table in ("answers", "structure_answers"):
        op.add_column(table, sa.Column("writers", sa.JSON(), nullable=True))
    op.create_table(
        "panel_revisions",
        sa.Column("participant_id", sa.Integer(), nullable=False),
        sa.Column("question_id", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("writers", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["participant_id"],
            ["participants.id"],
            name=op.f("fk_panel_revisions_participant_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["question_id"],
            ["panel_questions.id"],
            name=op.f("fk_panel_revisions_question_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("participant_id", "question_id", name=op.f("pk_panel_revisions")),
    )
    op.create_index(op.f("ix_panel_revisions_question_id"), "panel_revisions", ["question_id"])
