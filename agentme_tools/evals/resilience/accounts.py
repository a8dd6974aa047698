"""Errors that no retry and no other row will escape: a key that is refused, or an account without credit."""

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.model.faults import describe_error
from agentme_tools.runtime.judges.provider_errors import body_of, causes_of, class_names, details_of, status_of

_KEY_ERRORS = {"ModelAuthenticationError", "NoCredentialsError"}
_KEY_CODES = {
    "invalid_api_key",  # OpenAI
    "authentication_error",  # Anthropic
    "UNAUTHENTICATED",  # Gemini
    "API_KEY_INVALID",
    "UnrecognizedClientException",  # Bedrock
    "InvalidSignatureException",
    "ExpiredTokenException",
}
_CREDIT_CODES = {"insufficient_quota", "billing_hard_limit_reached", "billing_error"}


class AccountError(AgentmeError):
    """Ends the run. The case that met it is not saved, so that --resume runs it."""

    def __init__(self, whose: str, problem: str) -> None:
        super().__init__(
            f"Stopped, because the provider of {whose} {problem.rstrip('.')}. "
            "Every finished call is saved. Put that right, and run with --resume."
        )


def account_problem(error: BaseException) -> str | None:
    """What a model's provider holds against the account, as a clause. A 401 of the target's own tool is no such."""
    for link in causes_of(error):
        if isinstance(link, BaseExceptionGroup):
            return next(filter(None, map(account_problem, link.exceptions)), None)
        body, kinds = body_of(link), class_names(link)
        reasons = (detail.get("reason") for detail in details_of(link))
        codes = {str(code) for code in (body.get("code"), body.get("type"), body.get("status"), *reasons)}
        if not (status_of(link) or kinds & {"APIError", *_KEY_ERRORS}):
            continue
        if codes & _CREDIT_CODES or "credit balance is too low" in str(body.get("message")):
            return f"says that the account's quota or credit is used up: {describe_error(link)}"
        if codes & _KEY_CODES or kinds & _KEY_ERRORS or ("AuthenticationError" in kinds and status_of(link) == 401):
            return f"does not accept its API key or credentials: {describe_error(link)}"
    return None
