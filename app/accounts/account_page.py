"""The account page: one's own name, password and tokens and, for an administrator, everyone's access."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request
from starlette.responses import Response

from app.accounts import invitations, service, tokens
from app.accounts.callers import Administrator, Caller, SignedIn, create_token
from app.accounts.pages import CORRECTABLE, signed_in
from app.core.text import FieldError, validated
from app.web import shown_once
from app.web.forms import Posted, form_values, refusal, text_of
from app.web.links import public_url
from app.web.pages import redirect, render
from app.web.runtime import App, Id

router = APIRouter(prefix="/account", include_in_schema=False)


def _page(request: Request, app: App, caller: Caller, **context: Any) -> Response:
    with app.database.read() as db:
        me = service.get_account(db, caller.account_id)
        context |= {
            "me": me,
            "values": {"name": me.name} | context.get("values", {}),
            "tokens": tokens.list_tokens(db, caller),
            "people": service.list_accounts(db) if caller.is_admin else [],
            "invitations": invitations.open_invitations(db) if caller.is_admin else [],
        }
        secret = shown_once.secret_of(request)
        context["new_token"] = secret if tokens.is_own_token(db, caller, secret) else None
        context["issued"] = invitations.as_issued(db, secret, public_url(request, ""), context["invitations"])
    return shown_once.forgetting(request, render(request, "accounts/account.html", **context))


@router.get("")
def account_page(request: Request, app: App, caller: SignedIn, saved: str = "") -> Response:
    return _page(request, app, caller, saved=saved)


@router.post("/name")
def rename(request: Request, app: App, caller: SignedIn, form: Posted) -> Response:
    values = form_values(form, service.Profile)
    try:
        profile = validated(service.Profile, values)
    except FieldError as error:
        return _page(request, app, caller, **refusal(error, {"name": text_of(form, "name")}))
    with app.database.write() as tx:
        service.rename_account(tx, caller.account_id, profile.name)
    return redirect("/account?saved=name")


@router.post("/password")
def change_password(request: Request, app: App, caller: SignedIn, form: Posted) -> Response:
    assert caller.account_id is not None  # tokens open no page
    try:
        new = validated(service.NewPassword, form_values(form, service.NewPassword))
        service.change_password(app.database, caller.account_id, text_of(form, "current"), new)
    except CORRECTABLE as error:
        return _page(request, app, caller, **refusal(error))
    return signed_in(request, app, caller.account_id, "/account?saved=password")


@router.post("/tokens")
def add_token(request: Request, app: App, caller: SignedIn, form: Posted) -> Response:
    values = form_values(form, tokens.NewToken)
    try:
        new = validated(tokens.NewToken, values)
    except FieldError as error:
        return _page(request, app, caller, **refusal(error, values))
    with app.database.write() as tx:
        secret = create_token(tx, new.label, caller.account_id, read_only=new.read_only)
    return shown_once.redirect_with(request, "/account", secret)


@router.post("/tokens/{token_id}/revoke")
def revoke_token(app: App, caller: SignedIn, token_id: Id) -> Response:
    with app.database.write() as tx:
        tokens.revoke_token(tx, caller, token_id)
    return redirect("/account?saved=token")


@router.post("/invitations")
def invite(request: Request, app: App, caller: Administrator, form: Posted) -> Response:
    values = form_values(form, invitations.Invitee)
    try:
        email = validated(invitations.Invitee, values).email
        with app.database.write() as tx:
            issued = invitations.invite(tx, caller, email, public_url(request, ""))
    except FieldError as error:
        return _page(request, app, caller, **refusal(error, values))
    return shown_once.redirect_with(request, "/account", issued.secret)


@router.post("/people/{account_id}/administrator")
def set_administrator(
    app: App, caller: Administrator, account_id: Id, is_admin: Annotated[bool, Form()]
) -> Response:
    with app.database.write() as tx:
        service.set_administrator(tx, caller, account_id, is_admin)
    return redirect("/account?saved=people")
