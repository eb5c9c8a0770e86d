"""How a study recruits, for its duplicate and its design file."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection

from app.accounts.callers import Caller
from app.participants.identities import PROLIFIC, SONA
from app.participants.recruitment.plan import WAYS, change_plan, get_plan
from app.studies.kinds import SharedSettings
from app.studies.model import Study


class RecruitmentSettings(SharedSettings):
    def whole(self, db: Connection, study: Study) -> dict[str, Any]:
        return get_plan(db, study.id).model_dump(mode="json")

    def public(self, db: Connection, study: Study) -> dict[str, Any]:
        """The target and the way in, unless that is a service: its codes earn payment or credit."""
        plan = get_plan(db, study.id)
        names = {"target"} if plan.way in (PROLIFIC, SONA) else {"target", "way"}
        return plan.model_dump(mode="json", include=names, exclude_defaults=True)

    def adopt(self, tx: Connection, caller: Caller, study: Study, settings: Mapping[str, Any]) -> None:
        change_plan(tx, caller, study.id, settings)

    def notes_on_copy(self, db: Connection, copy: Study) -> list[str]:
        way = get_plan(db, copy.id).way
        if way not in (PROLIFIC, SONA):
            return []
        what = "completion codes" if way == PROLIFIC else "completion URL"
        return [
            f"This copy has the original's {what}. "
            f"If it is to be a new study on {WAYS[way]}, enter that study's own under Recruitment."
        ]
