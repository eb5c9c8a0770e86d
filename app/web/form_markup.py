"""What `dashboard.html` adds to every page, so that no template has to remember it."""

import re
from collections.abc import Mapping

from fastapi import Request
from markupsafe import Markup, escape

from app.db.secrets import new_secret

KEY_FIELD = "form_key"
PAGE_FIELD = "form_page"

# Users' text is escaped, so only the templates' own tags can match.
_POST_FORM = re.compile(r"""<form\b[^>]*\bmethod=["']?post\b[^>]*>""", re.IGNORECASE)
_HIDDEN = Markup('<input type="hidden" name="{}" value="{}">')


def address_of(request: Request) -> str:
    """The request's path and query, as they were sent."""
    path, query = (request.scope[part].decode("latin-1") for part in ("raw_path", "query_string"))
    return f"{path}?{query}" if query else str(path)


def with_form_keys(html: str, request: Request) -> Markup:
    """Give each form that posts a random key, and the address of the page to come back to."""
    page = getattr(request.state, PAGE_FIELD, None) or address_of(request)
    fields = str(_HIDDEN.format(KEY_FIELD, new_secret()) + _HIDDEN.format(PAGE_FIELD, page))
    return Markup(_POST_FORM.sub(lambda tag: tag[0] + fields, str(html)))


def with_unplaced_errors(html: str, errors: Mapping[str, str]) -> Markup:
    """Put at the top any error that the page did not show beside a field."""
    notice = Markup('<div class="notice problem" tabindex="-1" autofocus>{}</div>')
    unplaced = (
        f"{name.replace('_', ' ').capitalize()}: {message}" if name else message
        for name, message in errors.items()
        if escape(message) not in html
    )
    return Markup().join(map(notice.format, unplaced)) + Markup(html)
