"""Turn `--model` and `--base-url` into a pydantic-ai model."""

import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, infer_model
from pydantic_ai.providers import infer_provider_class

from autofix.config.settings import AgentChoice
from autofix.contracts.errors import InputError
from autofix.host import redact

_HOW = "Pass --model PROVIDER:NAME, such as anthropic:claude-sonnet-5-5, or --model NAME with --base-url."
_KEYS_AT_ANY_ADDRESS = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY", "ollama": "OLLAMA_API_KEY"}
_NO_KEY = "none"  # the clients insist on one


@dataclass(frozen=True)
class ModelAddress:
    provider: str | None
    name: str
    base_url: str | None

    @classmethod
    def of(cls, choice: AgentChoice) -> "ModelAddress":
        if not choice.model:
            raise InputError("no_model", f"The built-in agent needs a model. {_HOW}")
        provider, _, name = choice.model.partition(":")
        base_url = choice.base_url or (os.environ.get("OPENAI_BASE_URL") if provider == "openai" else None)
        if base_url and not _is_web_address(base_url):
            shown = redact.redact(base_url)
            raise InputError("bad_base_url", f"{shown!r} is not a URL. Write it like http://localhost:11434/v1.")
        if base_url and provider not in _KEYS_AT_ANY_ADDRESS:
            return cls(None, choice.model, base_url)  # a local model's own name may hold a colon
        if not name:
            raise InputError("unknown_model", f"{choice.model!r} does not name a provider and a model. {_HOW}")
        return cls(provider, name, base_url or None)

    @property
    def key_variables(self) -> tuple[str, ...]:
        """Name the variables that may hold the key. It goes to another address only if its provider was named."""
        if self.provider is None:
            return ()
        if self.base_url:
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
                "autofix's environment, or pass the provider's OpenAI-compatible address as --base-url.",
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
        # Each client library takes a second to import.
        if self.provider == "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            root = base_url.rstrip("/").removesuffix("/v1")  # the client adds it
            return AnthropicModel(self.name, provider=AnthropicProvider(base_url=root, api_key=key))

        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.profiles.openai import OpenAIModelProfile
        from pydantic_ai.providers.openai import OpenAIProvider
        from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

        if re.match(r"gpt-\d|o\d", self.name):  # a gateway to OpenAI's own models
            return OpenAIChatModel(self.name, provider=OpenAIProvider(base_url=base_url, api_key=key))
        # Other servers may know neither `strict` nor the newer name of `max_tokens`.
        plain = OpenAIModelProfile(
            openai_chat_supports_max_completion_tokens=False, openai_supports_strict_tool_definition=False
        )
        provider = OpenAICompatibleProvider("compatible", base_url=base_url, api_key=key, profile=plain)
        return OpenAIChatModel(self.name, provider=provider)


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
