"""The REST API for the roster. Its names and links are secrets, so all of it is for editors."""

from typing import Annotated

from fastapi import APIRouter, Body, Request, UploadFile
from pydantic import BaseModel, Field
from sqlalchemy import Connection
from starlette.responses import Response

from app.accounts.callers import SignedIn
from app.formats.table_types import Column, TableFormat
from app.participants.files import table_download
from app.participants.recruitment.roster_input import read_upload
from app.participants.roster import Invitee, RosterEntry, invite_many, list_roster
from app.studies.access import Edited
from app.studies.model import Cohort, Study
from app.studies.people import STATUS_HELP, StatusName, cohort_statuses
from app.web.links import public_url
from app.web.runtime import App

router = APIRouter(prefix="/api/v1/studies/{study_id}", tags=["Recruitment"])


class RosterView(BaseModel):
    name: str
    recruitment_id: str | None
    url: str = Field(description="Whoever has it can take part as this person")
    pseudonym: str
    stage: str = Field(description="`invited` until they consent")
    status: StatusName = Field(description=STATUS_HELP)


def _views(
    request: Request, db: Connection, study: Study, cohort: Cohort, entries: list[RosterEntry]
) -> list[RosterView]:
    statuses = cohort_statuses(db, study.id, cohort)
    return [
        RosterView(
            name=entry.name,
            recruitment_id=entry.recruitment_id,
            url=public_url(request, entry.link_path),
            pseudonym=entry.participant.pseudonym,
            stage=entry.participant.stage,
            status=statuses[entry.participant.id].name,
        )
        for entry in entries
    ]


@router.get("/roster")
def get_roster(request: Request, app: App, study: Edited, cohort: Cohort = "real") -> list[RosterView]:
    with app.database.read() as db:
        return _views(request, db, study, cohort, list_roster(db, study.id, cohort))


@router.post("/roster", status_code=201)
def add_to_roster(
    request: Request,
    app: App,
    caller: SignedIn,
    study: Edited,
    people: Annotated[list[Invitee], Body()],
    cohort: Cohort = "real",
) -> list[RosterView]:
    """Give each of these people a personal link."""
    with app.database.write() as tx:
        return _views(request, tx, study, cohort, invite_many(tx, caller, study.id, people, cohort))


@router.post("/roster/upload", status_code=201)
def upload_roster(
    request: Request, app: App, caller: SignedIn, study: Edited, file: UploadFile, cohort: Cohort = "real"
) -> list[RosterView]:
    """Add the people in a table that has a column `name`, and optionally `id`."""
    return add_to_roster(request, app, caller, study, read_upload(app, file), cohort)


@router.get("/roster.{format}", response_class=Response)
def download_roster(
    request: Request, app: App, study: Edited, format: TableFormat, cohort: Cohort = "real"
) -> Response:
    """The personal links, for a mail merge."""
    rows = [tuple(vars(view).values()) for view in get_roster(request, app, study, cohort)]
    return table_download(app, f"{study.name}-links", format, [*map(Column, RosterView.model_fields)], rows)
