"""The roster on the Recruitment tab: listing it, and adding people after a preview."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, UploadFile
from sqlalchemy import Connection
from starlette.responses import Response

from app.accounts.callers import SignedIn
from app.core.text import FieldError
from app.participants.recruitment.roster_input import read_upload, typed_roster
from app.participants.roster import invite_many, list_roster
from app.studies.access import Edited
from app.studies.model import Cohort, Study
from app.studies.people import cohort_statuses
from app.web.pages import redirect
from app.web.runtime import App

router = APIRouter(prefix="/studies/{study_id}", include_in_schema=False)

PAGE_SIZE = 100


@dataclass(frozen=True)
class RosterQuery:
    """The part of the roster that the page's address asks for.

    The tabs pass `cohort` along. The roster ignores it, so that nobody adds a class to the testers by accident.
    """

    roster: Cohort = "real"
    page: Annotated[int, Query(ge=1)] = 1


def roster_context(db: Connection, study: Study, query: RosterQuery) -> dict[str, Any]:
    """The context of `participants/ways/roster.html`, which only editors and owners may see."""
    roster = list_roster(db, study.id, query.roster)
    return {
        "roster": roster[(query.page - 1) * PAGE_SIZE : query.page * PAGE_SIZE],
        "roster_size": len(roster),
        "statuses": cohort_statuses(db, study.id, query.roster),
        "cohort": query.roster,
        "page": query.page,
        "has_more": len(roster) > query.page * PAGE_SIZE,
    }


@router.post("/roster")
def add_people(
    app: App,
    caller: SignedIn,
    study: Edited,
    names: Annotated[str, Form()] = "",
    file: UploadFile | None = None,
    cohort: Cohort = "real",
) -> Response:
    invitees = typed_roster(names) + (read_upload(app, file) if file and file.filename else [])
    if not invitees:
        raise FieldError({"names": "Type at least one name, or choose a file."})
    with app.database.write() as tx:
        invite_many(tx, caller, study.id, invitees, cohort)
    return redirect(f"{study.path}/recruitment?way=roster&roster={cohort}")
