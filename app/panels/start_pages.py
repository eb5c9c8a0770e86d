"""Starting a panel: an empty one, or one from files, which are shown before anything is stored."""

from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import Response

from app.accounts.callers import SignedIn
from app.core.errors import InputError
from app.panels import importing
from app.panels.numbers import as_shown, levels_text
from app.panels.question_form import read_settings, settings_values
from app.panels.running import new_panel
from app.panels.settings import PanelSettings
from app.studies.pages import posted_name
from app.web.errors import status_of
from app.web.forms import Posted, text_of
from app.web.pages import redirect, render
from app.web.runtime import App

router = APIRouter(prefix="/panels", include_in_schema=False)


def _page(request: Request, **context: Any) -> Response:
    usual: dict[str, Any] = {"values": settings_values(PanelSettings()), "preview": None, "refusal": None}
    return render(request, "panels/new.html", shown=as_shown, levels_text=levels_text, **usual | context)


@router.get("/new")
def new_page(request: Request, caller: SignedIn) -> Response:
    return _page(request)


@router.post("/new")
def create_panel(app: App, caller: SignedIn, form: Posted) -> Response:
    name = posted_name(form)
    with app.database.write() as tx:
        study = new_panel(tx, caller, name, read_settings(form))
    return redirect(f"/panels/{study.id}/questions")


@router.post("/import")
def import_panel(request: Request, app: App, caller: SignedIn, form: Posted) -> Response:
    """The files stay in the browser's form, and come a second time with `confirm`."""
    try:
        sources = importing.sources_of(form.getlist("files"), text_of(form, "encoding"))
        imported = app.workers.run(importing.read_upload, sources)
        if "confirm" not in form:
            return _page(request, preview=importing.preview(imported))
        name = posted_name(form) if text_of(form, "name").strip() else None
        with app.database.write() as tx:
            study = importing.store_panel(tx, caller, imported.panel, name)
    except InputError as error:
        return _page(request, status_code=status_of(error), refusal=str(error))
    return redirect(f"/panels/{study.id}/{'results' if imported.panel.answers else 'questions'}")
