"""Recognise Maven and Gradle builds, and supply their test commands and report paths."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from autofix.checkout import SandboxedCheckout
from autofix.contracts.runs import TestRef
from autofix.host.tree import Tree

_MAVEN_SETTINGS = ".m2/settings.xml"
_GRADLE_SETTINGS = ("settings.gradle", "settings.gradle.kts")
_GRADLE_FILES = (*_GRADLE_SETTINGS, "build.gradle", "build.gradle.kts")


@dataclass(frozen=True)
class Maven:
    name = "Maven"
    test = ("mvn", "--batch-mode", "test", "-Dmaven.test.failure.ignore", "-Dsurefire.skipAfterFailureCount=0")
    report = "**/surefire-reports/TEST-*.xml"
    leftovers = ("target/",)
    # Maven notes which mirror each download came from, and offline refuses it unless the same settings are in sight.
    offline = ("--offline", "-DtrimStackTrace=false", "-Daether.enhancedLocalRepository.trackingFilename=_untracked")
    after_crash = ("-DreuseForks=false",)

    def select(self, refs: Sequence[TestRef]) -> list[str]:
        """Return the options that select these tests. A nested class is selected through its whole outer class."""
        names = (
            f"{Path(ref.file).stem}#{ref.function}*"
            if re.fullmatch(r"\w+", ref.function or "")
            else Path(ref.file).stem
            for ref in refs
        )
        lenient = ["-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false"]
        return [f"-Dtest={','.join(dict.fromkeys(names))}", *lenient]

    def online(self, checkout: SandboxedCheckout) -> list[str]:
        """Return the options for downloading. They name the settings file, since Java ignores HOME."""
        is_granted = _MAVEN_SETTINGS in checkout.grants.registry_files
        return [f"--settings={Path.home() / _MAVEN_SETTINGS}"] if is_granted else []

    def keep_downloads(self, checkout: SandboxedCheckout) -> list[str]:
        """Keep Maven's downloads in the cache, and return the folders that later runs must be able to read."""
        assert checkout.downloads
        repository = checkout.downloads / "maven"
        repository.mkdir(exist_ok=True)
        option = f"-Dmaven.repo.local={repository}"
        # `mvn` splits its own variable at every space. Java's takes quotes, but each JVM then prints a notice.
        name = "MAVEN_OPTS" if shlex.quote(option) == option else "JAVA_TOOL_OPTIONS"
        checkout.environment.variables[name] = shlex.quote(option)
        return [str(repository)]


@dataclass(frozen=True)
class Gradle:
    test: tuple[str, ...]
    name = "Gradle"
    report = "**/build/test-results/**/TEST-*.xml"
    leftovers = ("build/", ".gradle/", ".kotlin/")
    offline = ("--offline", "--no-build-cache")
    after_crash = ()

    def select(self, refs: Sequence[TestRef]) -> list[str]:
        """Select nothing, so that all tests run: `--tests` fails each subproject in which it matches nothing."""
        return []

    def online(self, checkout: SandboxedCheckout) -> list[str]:
        return []

    def keep_downloads(self, checkout: SandboxedCheckout) -> list[str]:
        """Keep Gradle's home in the build folder, because Gradle writes to it on every run."""
        checkout.environment.variables["GRADLE_USER_HOME"] = str(checkout.build_dir / "gradle")
        return []


def find_build(base: Tree, folder: str, *, climb: bool) -> tuple[str, Maven | Gradle] | None:
    """Return the top folder and the tool of the build here. With `climb`, a module yields the build around it."""
    here = PurePosixPath(folder)
    if str(here / "pom.xml") in base:
        for above in here.parents if climb else ():
            modules = re.findall(r"<module>([^<]*)</module>", base.text(str(above / "pom.xml")))
            if here in (above / module.strip().removesuffix("pom.xml") for module in modules):
                here = above
        return str(here), Maven()
    if not any(str(here / name) in base for name in _GRADLE_FILES):
        return None
    tops = (above for above in (here, *here.parents) if any(str(above / name) in base for name in _GRADLE_SETTINGS))
    top = next(tops, here) if climb else here
    if top.name == "android" and any(str(top.parent / name) in base for name in ("package.json", "pubspec.yaml")):
        return None  # the shell of a React Native or Flutter app
    program = "./gradlew" if str(top / "gradlew") in base else "gradle"
    return str(top), Gradle((program, "--no-daemon", "--console=plain", "--continue", "test"))
