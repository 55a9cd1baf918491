"""List the coding agents that autofix can start, in the order in which `auto` prefers them."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Program:
    name: str
    title: str
    executable: str
    install: str
    log_in: str
    driver: str = "acp"
    """This module of the package runs it without a person."""
    arguments: tuple[str, ...] = ()
    """These are always passed, with or without a person. `{results}` stands for the folder of the result file."""
    headless: tuple[str, ...] = ()
    interactive: tuple[str, ...] = ("{prompt}",)
    """These arguments open its own interface on a task."""
    models: tuple[str, ...] = ()
    """The names of its maker's models begin with one of these."""
    takes_model: bool = True
    """This is true if `--model` works beside `headless`. If not, the model is chosen over ACP."""
    variables: Mapping[str, str] = field(default_factory=dict)
    hidden_settings: tuple[str, ...] = ()
    """These patterns match the repository's settings that it has no switch to ignore, and that are hidden from it."""
    error_prefix: tuple[str, ...] = ()
    """Its last message begins with one of these when a request failed but the ACP turn ended as usual."""
    login_check: tuple[str, ...] = ()
    """With these arguments it exits 0 only when logged in."""
    version_check: tuple[str, ...] = ("--version",)
    signature: str = ""
    """Its version text holds this, which tells it from an unrelated program of the same name."""
    keys: tuple[str, ...] = ()
    """These patterns match the names of its provider's variables."""
    cloud_keys: Mapping[str, str] = field(default_factory=dict)
    """This maps each variable that makes a cloud its provider to a pattern for that cloud's keys."""
    state: tuple[str, ...] = ()
    """It keeps its login and its conversations here."""
    settings: tuple[str, ...] = ()
    """These parts of its state name commands to run."""
    without_connectors: tuple[str, ...] = ()
    """These arguments switch off the user's own MCP servers and apps."""


_PROVIDERS = (
    "OPENAI", "ANTHROPIC", "GEMINI", "GOOGLE", "GOOGLE_GENERATIVE_AI", "AZURE", "AZURE_OPENAI", "AZURE_AI",
    "OPENROUTER", "DEEPSEEK", "MISTRAL", "CODESTRAL", "GROQ", "XAI", "COHERE", "CO", "TOGETHER", "TOGETHERAI",
    "FIREWORKS", "FIREWORKS_AI", "CEREBRAS", "PERPLEXITY", "PERPLEXITYAI", "DEEPINFRA", "SAMBANOVA", "NVIDIA",
    "NVIDIA_NIM", "MOONSHOT", "MOONSHOTAI", "KIMI", "DASHSCOPE", "ZHIPU", "ZHIPUAI", "ZAI", "MINIMAX", "ARK",
    "SILICONFLOW", "OLLAMA", "LM_STUDIO", "LITELLM", "LITELLM_PROXY", "LLM", "AI_GATEWAY", "HUGGINGFACE",
    "CODEX", "OPENCODE", "CURSOR",
)  # fmt: skip
MODEL_KEYS = (
    *(f"{provider}_API_KEY" for provider in _PROVIDERS),
    "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK",
)  # fmt: skip
"""An agent that can use any provider gets all of these variables."""
LOCAL_MODEL_PORTS = (11434, 1234)
"""Ollama and LM Studio listen here unless they are told otherwise."""


def _inside(folders: tuple[str, ...], *names: str) -> tuple[str, ...]:
    return tuple(f"{folder}/{name}" for folder in folders for name in names)


_CODEX = ("~/.codex", "$CODEX_HOME")
_CLAUDE = ("~/.claude", "$CLAUDE_CONFIG_DIR")
_COPILOT = ("~/.copilot", "$COPILOT_HOME")
_GEMINI = ("~/.gemini", "$GEMINI_CLI_HOME/.gemini")
_MINI = ("~/.config/mini-swe-agent", "~/Library/Application Support/mini-swe-agent", "$MSWEA_GLOBAL_CONFIG_DIR")
_OPENCODE = _inside(("~/.config", "~/.local/share", "~/.local/state", "~/.cache"), "opencode")
_OPENCODE_SETTINGS = ("config.json", "opencode.json", "opencode.jsonc", "plugin", "plugins", "tool", "tools")
_COPILOT_SETTINGS = ("hooks", "extensions", "agents", "copilot", "mcp.json", "lsp.json")
_KNOWN = (
    Program(
        name="codex",
        title="Codex",
        executable="codex",
        driver="codex",
        install="npm install -g @openai/codex",
        log_in="Run `codex login`",
        # Its shared background server, if one runs, is outside our sandbox.
        interactive=("--no-daemon", "{prompt}"),
        models=("gpt-",),
        login_check=("login", "status"),
        keys=("OPENAI_*", "CODEX_*"),
        state=_CODEX,
        settings=_inside(_CODEX, "config.toml", "hooks.json", "rules", "AGENTS.md"),
        without_connectors=("--config", "features.apps=false", "--config", "features.plugins=false"),
    ),
    Program(
        name="claude",
        title="Claude Code",
        executable="claude",
        driver="claude",
        install="npm install -g @anthropic-ai/claude-code",
        log_in="Run `claude auth login`",
        models=("claude-", "opus", "sonnet", "haiku"),
        # Left alone, `--print` runs the repository's hooks and MCP servers without asking.
        arguments=("--setting-sources=user", "--strict-mcp-config"),
        interactive=("--add-dir={results}", "--", "{prompt}"),
        login_check=("auth", "status"),
        variables={"ENABLE_CLAUDEAI_MCP_SERVERS": "false"},
        keys=("ANTHROPIC_*", "CLAUDE_*"),
        cloud_keys={"CLAUDE_CODE_USE_BEDROCK": "AWS_*", "CLAUDE_CODE_USE_VERTEX": "GOOGLE_APPLICATION_CREDENTIALS"},
        state=(*_CLAUDE, "~/.claude.json"),
        settings=_inside(_CLAUDE, "settings.json", "hooks", "plugins", "commands", "agents", "skills", "CLAUDE.md"),
    ),
    Program(
        name="copilot",
        title="Copilot CLI",
        executable="copilot",
        install="npm install -g @github/copilot",
        log_in="Run `copilot login`",
        # Its built-in MCP server would act on GitHub with the user's login.
        arguments=("--disable-builtin-mcps", "--secret-env-vars=COPILOT_GITHUB_TOKEN"),
        headless=("--acp",),
        interactive=("--add-dir={results}", "--interactive", "{prompt}"),
        variables={"COPILOT_ALLOW_ALL": "false"},  # "true" also trusts the repository's hooks
        hidden_settings=(".mcp.json", ".claude", *(f".github/{name}" for name in _COPILOT_SETTINGS)),
        error_prefix=("Error: ",),
        signature="GitHub Copilot",
        keys=("COPILOT_*",),
        state=_COPILOT,
        settings=_inside(_COPILOT, "mcp-config.json", "hooks"),
    ),
    Program(
        name="gemini",
        title="Gemini CLI",
        executable="gemini",
        install="npm install -g @google/gemini-cli",
        log_in="Run `gemini` and sign in",
        models=("gemini-",),
        # Its file tools refuse any other folder than the workspace, and the result file lies outside that.
        arguments=("--include-directories={results}",),
        headless=("--acp",),
        interactive=("--prompt-interactive", "{prompt}"),
        hidden_settings=(".gemini", ".env"),
        keys=("GEMINI_*", "GOOGLE_API_KEY"),
        cloud_keys={"GOOGLE_GENAI_USE_VERTEXAI": "GOOGLE_APPLICATION_CREDENTIALS"},
        state=_GEMINI,
        settings=_inside(_GEMINI, "settings.json", "extensions", "commands", ".env"),
        without_connectors=("--allowed-mcp-server-names=autofix-allows-none",),
    ),
    Program(
        name="opencode",
        title="OpenCode",
        executable="opencode",
        install="npm install -g opencode-ai",
        log_in="Run `opencode auth login`",
        headless=("acp",),
        takes_model=False,
        interactive=("--prompt", "{prompt}"),
        variables={"OPENCODE_DISABLE_PROJECT_CONFIG": "1"},
        hidden_settings=(".opencode", "opencode.json", "opencode.jsonc"),
        keys=(*MODEL_KEYS, "OPENCODE_*"),
        state=(*_OPENCODE, "$OPENCODE_CONFIG_DIR"),
        settings=("$OPENCODE_CONFIG", *_inside(("~/.config/opencode", "$OPENCODE_CONFIG_DIR"), *_OPENCODE_SETTINGS)),
    ),
    Program(
        name="aider",
        title="Aider",
        executable="aider",
        driver="aider",
        install="uv tool install aider-chat",
        log_in="Set the API key of its model",
        arguments=("--no-auto-commits", "--no-dirty-commits", "--no-gitignore", "--no-detect-urls"),
        interactive=("--read", "{prompt_file}"),
        hidden_settings=(".aider.*", ".env"),
        keys=(*MODEL_KEYS, "AIDER_*"),
        state=("~/.aider", "~/.aider.conf.yml", "~/.aider.model.settings.yml", "~/.aider.model.metadata.json"),
    ),
    Program(
        name="mini",
        title="mini-swe-agent",
        executable="mini-swe-agent",
        driver="mini",
        install="uv tool install mini-swe-agent",
        log_in="Run `mini-extra config setup`",
        interactive=("--task", "{prompt}"),
        hidden_settings=("mini.yaml",),
        keys=(*MODEL_KEYS, "MSWEA_*"),
        state=_MINI,
        settings=_inside(_MINI, ".env"),
        version_check=("--help",),  # it has no such option, but its greeting names the version
    ),
)
PROGRAMS = {program.name: program for program in _KNOWN}


def any_acp(executable: str, title: str, arguments: tuple[str, ...]) -> Program:
    """Describe an unknown ACP agent. It may wrap any of the known ones, so all their settings are hidden from it."""
    settings = {pattern for program in _KNOWN for pattern in program.hidden_settings} | {".codex"}
    return Program(
        name="acp",
        title=title,
        executable=executable,
        install="",
        log_in="Log in with the agent's own command",
        headless=arguments,
        takes_model=False,
        hidden_settings=tuple(sorted(settings - {".env"})),
    )
