"""Ask an Ollama server for the context that it gives a model. It cuts a longer prompt without an error."""

import httpx

from autofix.host.parsing import parse_object

_ANSWER_SECONDS = 5.0


async def context_tokens(base_url: str, model: str, seconds: float) -> int | None:
    """Return the size of the model's context, or None if the server is not Ollama or does not say."""
    root = base_url.rstrip("/").removesuffix("/v1")
    try:
        async with httpx.AsyncClient(base_url=root, timeout=min(_ANSWER_SECONDS, seconds)) as client:
            if await _loaded_models(client) is None:
                return None
            # Only a loaded model has a size. A request without a prompt loads it as our requests will.
            await client.post("/api/generate", json={"model": model}, timeout=seconds)
            sizes = await _loaded_models(client) or {}
    except (httpx.HTTPError, httpx.InvalidURL):  # the first real request will explain a server's fault
        return None
    return sizes.get(_short_name(model))


async def _loaded_models(client: httpx.AsyncClient) -> dict[str, int] | None:
    models = parse_object((await client.get("/api/ps")).content).get("models")
    if not isinstance(models, list):
        return None
    sizes = {}
    for model in models:
        match model:
            case {"name": str(name), "context_length": int(tokens)} if tokens > 0:
                sizes[_short_name(name)] = tokens
    return sizes


def _short_name(model: str) -> str:
    return model.lower().removesuffix(":latest")
