"""Exchanging the token for a session cookie."""

from starlette.responses import RedirectResponse

from kg.web.context import Context, PageResult
from kg.web.security import SESSION_COOKIE
from ontology.errors import SafetyKgError


def sign_in(context: Context) -> PageResult:
    policy = context.workbench.policy
    if not policy.is_valid_token(context.get_text("token")):
        raise SafetyKgError("That is not the token. It is the value of KG_TOKEN where the server runs.")
    response = RedirectResponse(context.get_local_url("next"), 303)
    response.set_cookie(SESSION_COOKIE, policy.compute_session_cookie(), httponly=True, samesite="lax")
    return response
