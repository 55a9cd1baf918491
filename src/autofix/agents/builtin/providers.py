"""Turn `--model` and `--base-url` into a pydantic-ai model."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, infer_model
from pydantic_ai.providers import Provider, infer_provider_class

from autofix.config.settings import AgentChoice
from autofix.contracts.errors import InputError
from autofix.host import redact

_HOW = "Pass --model PROVIDER:NAME, such as anthropic:claude-sonnet-5-5, or --model NAME with --base-url."
_KEYS_AT_ANY_ADDRESS = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY", "ollama": "OLLAMA_API_KEY"}
# As in `mistral:7b`, where the colon is part of a local model's name and `mistral` means no provider.
_LOCAL_TAG = re.compile(r"v?\d|(latest|instruct|text)$")
_RESPONSES_ONLY = re.compile(r"-(codex|pro)\b")
_NO_KEY = "none"  # the clients insist on one


@dataclass(frozen=True)
class ModelAddress:
    provider: str | None
    name: str
    base_url: str | None
    context_tokens: int | None

    @classmethod
    def of(cls, choice: AgentChoice) -> "ModelAddress":
        if not choice.model:
            raise InputError("no_model", f"The built-in agent needs a model. {_HOW}")
        provider, _, name = choice.model.partition(":")
        base_url = choice.base_url or (os.environ.get("OPENAI_BASE_URL") if provider == "openai" else None)
        if base_url and not _is_web_address(base_url):
            shown = redact.redact(base_url)
            raise InputError("bad_base_url", f"{shown!r} is not a URL. Write it like http://localhost:11434/v1.")
        if base_url and provider not in _KEYS_AT_ANY_ADDRESS and not _names_a_provider(provider, name):
            return cls(None, choice.model, base_url, choice.context_tokens)
        if not name:
            raise InputError("unknown_model", f"{choice.model!r} does not name a provider and a model. {_HOW}")
        return cls(provider, name, base_url or None, choice.context_tokens)

    @property
    def key_variables(self) -> tuple[str, ...]:
        """Name the variables that may hold the key. It goes to another address only if its provider was named."""
        if self.provider is None:
            return ()
        if self.base_url and self.provider in _KEYS_AT_ANY_ADDRESS:
            return (_KEYS_AT_ANY_ADDRESS[self.provider],)
        return tuple(infer_provider_class(self.provider).credential_env_vars)

    def open(self) -> Model:
        """Build the pydantic-ai model, without making a request."""
        try:
            keys = [key for name in self.key_variables if (key := os.environ.get(name, "").strip())]
        except ValueError:
            raise InputError("unknown_model", f"There is no model provider {self.provider!r}. {_HOW}") from None
        except ImportError:
            raise InputError(
                "provider_not_installed",
                f"The library for {self.provider} is not installed. Add pydantic-ai-slim[{self.provider}] to "
                f"autofix's environment. Or pass --model openai:{self.name} with the provider's OpenAI-compatible "
                "address as --base-url, and its key in OPENAI_API_KEY.",
            ) from None
        for key in keys:
            redact.register(key)
        if self.base_url:
            return self._at(self.base_url, keys[0] if keys else _NO_KEY)
        try:
            return infer_model(f"{self.provider}:{self.name}")
        except UserError as error:
            if self.key_variables and not keys and self.provider != "ollama":
                raise InputError("no_api_key", f"{self.provider} needs a key. Set {self.key_variables[0]}.") from None
            raise InputError("unknown_model", f"Cannot use {self.provider}:{self.name}. {error} {_HOW}") from None

    def _at(self, base_url: str, key: str) -> Model:
        if self.provider and self.provider not in _KEYS_AT_ANY_ADDRESS:
            return self._of_provider_at(self.provider, base_url, key)
        # Each client library takes a second to import.
        if self.provider == "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            root = base_url.rstrip("/").removesuffix("/v1")  # the client adds it
            return AnthropicModel(self.name, provider=AnthropicProvider(base_url=root, api_key=key))

        from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
        from pydantic_ai.profiles.openai import OpenAIModelProfile
        from pydantic_ai.providers.openai import OpenAIProvider
        from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

        if re.match(r"gpt-\d|o\d", self.name):  # a gateway to OpenAI's own models
            openai = OpenAIProvider(base_url=base_url, api_key=key)
            # More gateways have Chat Completions, but through it the newer models take no tools.
            profile = openai.model_profile(self.name) or {}
            if profile.get("openai_chat_function_tools_require_reasoning_off") or _RESPONSES_ONLY.search(self.name):
                return OpenAIResponsesModel(self.name, provider=openai)
            return OpenAIChatModel(self.name, provider=openai)
        # Other servers may know neither `strict` nor the newer name of `max_tokens`.
        plain = OpenAIModelProfile(
            openai_chat_supports_max_completion_tokens=False, openai_supports_strict_tool_definition=False
        )
        provider = OpenAICompatibleProvider("compatible", base_url=base_url, api_key=key, profile=plain)
        return OpenAIChatModel(self.name, provider=provider)

    def _of_provider_at(self, provider: str, base_url: str, key: str) -> Model:
        make: Callable[..., Provider[Any]] = infer_provider_class(provider)
        try:
            return infer_model(f"{provider}:{self.name}", lambda _: make(base_url=base_url, api_key=key))
        except (TypeError, UserError):
            remedy = f"Leave it out, or pass --model openai:{self.name} if that address is OpenAI-compatible."
            raise InputError("bad_base_url", f"The provider {provider} takes no --base-url. {remedy}") from None


def _names_a_provider(prefix: str, name: str) -> bool:
    if not name or _LOCAL_TAG.match(name):
        return False
    try:
        infer_provider_class(prefix)
    except (ValueError, UserError):
        return False
    except ImportError:  # `open` says what to install
        return True
    return True


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
