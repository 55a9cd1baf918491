"""Check which programs a repository's own configuration names. The sandbox is the real guard."""

import re

from autofix.config.settings import ProjectConfig, UserConfig
from autofix.contracts.errors import InputError

USUAL_PROGRAMS = frozenset([
    "python", "pytest", "py.test", "uv", "pip", "poetry", "pdm", "hatch", "tox", "nox", "django-admin",
    "ruff", "flake8", "pylint", "black", "isort", "mypy", "pyright", "ty", "pre-commit",
    "node", "npm", "npx", "pnpm", "yarn", "bun", "deno", "jest", "vitest", "mocha", "tape", "tap",
    "tsc", "eslint", "prettier", "biome", "react-native", "expo",
    "go", "gofmt", "golangci-lint", "gotestsum", "cargo", "rustfmt",
    "mvn", "./mvnw", "gradle", "./gradlew", "java", "dotnet", "make", "cmake", "ctest", "just",
    "flutter", "dart", "fvm", "melos", "pod", "xcodebuild", "swift", "maestro",
    "bundle", "rake", "rspec", "composer", "phpunit", "mix",
])  # fmt: skip


def check_programs(project: ProjectConfig, user: UserConfig) -> None:
    for framework, commands in project.commands.items():
        for purpose, argv in commands:
            if isinstance(argv, tuple) and not is_allowed(argv[0], user):
                raise InputError(
                    "program_not_allowed",
                    f"commands.{framework}.{purpose} names {argv[0]!r}, which is not on your allow-list. "
                    "Name the tool itself, as a list of words, or add it to allowed_programs in your own "
                    "configuration (`autofix config` shows where that is).",
                )


def is_allowed(program: str, user: UserConfig) -> bool:
    return re.sub(r"(?<=^python)[\d.]+$", "", program) in USUAL_PROGRAMS or program in user.allowed_programs
