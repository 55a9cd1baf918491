"""Send one request to a model, retry it briefly, and explain each failure in the user's terms."""

import re
import time
import warnings
from collections.abc import Sequence

from anyio.from_thread import BlockingPortal
from pydantic_ai import exceptions as errors
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from autofix.agents.builtin import ollama
from autofix.agents.builtin.background import wait
from autofix.agents.builtin.providers import ModelAddress
from autofix.contracts.errors import EnvironmentFault
from autofix.host import stop
from autofix.host.redact import redact
from autofix.host.text import plain

REQUEST_SECONDS = 600.0
RETRY_PAUSES = (1.0, 2.0, 5.0)
LONGEST_PAUSE = 30.0

_TRANSIENT_ERRORS = (
    errors.ModelRateLimitError,
    errors.ModelUnavailableError,
    errors.ModelServerError,
    errors.ModelConnectionError,
    errors.ModelEmptyResponseError,
)
_NAMES_TOOLS = re.compile(r"tool|function.?call", re.I)
_REFUSES = re.compile(r"support|enable|requires|not allowed|not permitted|unrecognized", re.I)
_LLAMA_CPP_OVERFLOW = "exceeds the available context size"
MORE_CONTEXT = (
    "Give the model a larger context in its server (for Ollama, set OLLAMA_CONTEXT_LENGTH) and in --context-tokens if "
    "you set that, or choose another model. Then resume the job."
)


class ToolsRefused(EnvironmentFault):
    """The endpoint takes no tool definitions."""


class PromptTooLong(EnvironmentFault):
    """The request does not fit the model's context."""


class Endpoint:
    def __init__(self, address: ModelAddress, loop: BlockingPortal) -> None:
        # Our settings, such as a prompt cache, are optional, so a model that lacks one needs no warning.
        warnings.filterwarnings("ignore", category=errors.UnsupportedSettingWarning)
        # Once a model is retired, its provider's refusal says so.
        warnings.filterwarnings("ignore", category=errors.DeprecatedModelWarning)
        self._address = address
        self._model = address.open()
        self._loop = loop

    def context_tokens(self, seconds: float) -> int | None:
        """Return the size of the model's context, if it is known. The user's setting cannot raise Ollama's own."""
        address, served = self._address, None
        if (address.base_url or address.provider == "ollama") and (url := self._model.base_url) and seconds > 0:
            seconds = min(seconds, REQUEST_SECONDS)
            served = wait(self._loop.start_task_soon(ollama.context_tokens, url, address.name, seconds))
        return min(filter(None, (served, address.context_tokens)), default=self._model.context_window)

    def ask(
        self,
        messages: Sequence[ModelMessage],
        settings: ModelSettings,
        tools: Sequence[ToolDefinition] = (),
        seconds: float = REQUEST_SECONDS,
    ) -> ModelResponse:
        deadline = time.monotonic() + seconds
        pauses = list(RETRY_PAUSES)
        while True:
            allowed = max(min(deadline - time.monotonic(), REQUEST_SECONDS), 0.1)
            try:
                return wait(self._loop.start_task_soon(self._request, messages, tools, settings, allowed))
            except (errors.AgentRunError, errors.UserError) as error:
                fault = self._fault(error, bool(tools))
                if (
                    not pauses
                    or isinstance(fault, ToolsRefused | PromptTooLong)
                    or not isinstance(error, _TRANSIENT_ERRORS)
                ):
                    raise fault from None
                pause = max(pauses.pop(0), error.retry_after or 0)
                if pause > min(LONGEST_PAUSE, deadline - time.monotonic()):
                    raise fault from None
                stop.sleep(pause)

    async def _request(
        self, messages: Sequence[ModelMessage], tools: Sequence[ToolDefinition], wanted: ModelSettings, seconds: float
    ) -> ModelResponse:
        settings = wanted | ModelSettings(max_retries=0, request_timeout=seconds, timeout=seconds + 1)
        parameters = ModelRequestParameters(function_tools=list(tools))
        async with self._model:
            return await model_request(
                self._model, messages, model_settings=settings, model_request_parameters=parameters, instrument=False
            )

    def _fault(self, error: Exception, offered_tools: bool) -> EnvironmentFault:
        said = " ".join(plain(redact(_server_message(error))).split())[:400]
        label = redact(f"{self._address.name} at {self._model.base_url}")

        def message(problem: str, remedy: str) -> str:
            return f"The model {label} {problem} ({said}). {remedy}"

        if isinstance(error, errors.ModelContextWindowExceededError) or _LLAMA_CPP_OVERFLOW in said:
            return PromptTooLong("model_context", message("cannot take a prompt this long", MORE_CONTEXT))
        match error:
            case errors.ModelAuthenticationError():
                return EnvironmentFault("model_unauthorized", message("refused the key", self._key_remedy()))
            case errors.ModelQuotaExceededError():
                return EnvironmentFault("model_quota", message("is out of quota", "Add credit, then resume the job."))
            case errors.ModelRateLimitError():
                return EnvironmentFault("model_rate_limited", message("is rate-limited", "Wait, then resume the job."))
            case errors.ModelTimeoutError() | errors.ModelRequestTimeout():
                return EnvironmentFault("model_timeout", message("did not answer in time", "Resume the job."))
            case errors.ModelConnectionError():
                remedy = "Check --base-url and that the server runs, then resume the job."
                return EnvironmentFault("model_unreachable", message("cannot be reached", remedy))
            case _ if offered_tools and _NAMES_TOOLS.search(said) and _REFUSES.search(said):
                return ToolsRefused("model_without_tools", message("takes no tools", "Set agent.mode to guided."))
            case errors.ModelServerError() | errors.ModelUnavailableError():
                return EnvironmentFault("model_unavailable", message("is failing", "Wait, then resume the job."))
        remedy = "Check --model and --base-url; an OpenAI-compatible address usually ends in /v1."
        return EnvironmentFault("model_failed", message("gave no usable answer", remedy))

    def _key_remedy(self) -> str:
        if names := self._address.key_variables:
            return f"Set {names[0]} to a valid key, then resume the job."
        return f"No key was sent: set OPENAI_API_KEY and pass --model openai:{self._address.name}."


def _server_message(error: Exception) -> str:
    """Return the server's own message, without the JSON around it."""
    if not isinstance(error, errors.ModelHTTPError):
        return str(error).rstrip(".")
    body = error.body
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return f"HTTP {error.status_code}: {body}" if body else f"HTTP {error.status_code}"
