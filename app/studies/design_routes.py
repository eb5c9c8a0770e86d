"""Downloading a design, and starting a study from one."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, UploadFile
from starlette.responses import Response

from app.accounts.callers import SignedIn
from app.formats.source import ENCODING_HELP, Source
from app.studies.access import Viewed
from app.studies.api import StudyView, study_view
from app.studies.design_file import MAX_DESIGN_BYTES, DesignFile, export_design, import_design
from app.web.downloads import download
from app.web.forms import blaming
from app.web.notes import with_notes
from app.web.pages import redirect, render
from app.web.runtime import App

api = APIRouter(prefix="/api/v1/studies", tags=["Studies"])
pages = APIRouter(include_in_schema=False)


Encoding = Annotated[str | None, Form(description=ENCODING_HELP)]


def _source(file: UploadFile, encoding: str | None) -> Source:
    return Source(file.filename or "The file", file.file.read(MAX_DESIGN_BYTES + 1), encoding)


@api.get("/{study_id}/design.json", response_model=DesignFile)
def download_design(app: App, study: Viewed) -> Response:
    """The settings, texts, network and questions, with nobody's data."""
    with app.database.read() as db:
        text = export_design(db, study).model_dump_json(indent=2)
    return download(f"{text}\n".encode(), f"{study.name}-design.json", "application/json")


@api.post("/import-design", status_code=201)
def create_from_design(
    request: Request, app: App, caller: SignedIn, file: UploadFile, encoding: Encoding = None
) -> StudyView:
    """A draft with the design in a file from `design.json`."""
    study = import_design(app.database, caller, _source(file, encoding))
    with app.database.read() as db:
        return study_view(request, db, study)


@pages.get("/studies/import-design")
def import_page(request: Request, caller: SignedIn) -> Response:
    return render(request, "studies/import_design.html")


@pages.post("/studies/import-design")
def import_from_page(app: App, caller: SignedIn, file: UploadFile, encoding: Encoding = None) -> Response:
    with blaming("file"):
        source = _source(file, encoding)
        study = import_design(app.database, caller, source)
    return with_notes(redirect(study.path), source.encoding_notes())
