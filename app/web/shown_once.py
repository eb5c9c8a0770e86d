"""Carries a new token or invitation across a redirect, to the page that shows it once.

It travels in a cookie, as the database knows such a secret only by its hash.
"""

from fastapi import Request
from starlette.responses import Response

from app.web.pages import redirect, set_cookie

_COOKIE = "elicitlab_shown_once"
_TWO_MINUTES_IN_DAYS = 2 / 1440


def redirect_with(request: Request, path: str, secret: str) -> Response:
    response = redirect(path)
    set_cookie(request, response, _COOKIE, secret, _TWO_MINUTES_IN_DAYS)
    return response


def secret_of(request: Request) -> str:
    """The secret to show, or empty text. The page must check that it is the caller's."""
    return request.cookies.get(_COOKIE, "")


def forgetting(request: Request, page: Response) -> Response:
    """Have the browser drop the secret as it gets the page that shows it."""
    if secret_of(request):
        page.delete_cookie(_COOKIE)
    return page
