"""The builds whose test command and reports are known without being told."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from autofix.contracts.runs import TestRef
from autofix.ecosystems.site import Site
from autofix.ecosystems.tree import Tree

_GRADLE_SETTINGS = ("settings.gradle", "settings.gradle.kts")
_GRADLE_FILES = (*_GRADLE_SETTINGS, "build.gradle", "build.gradle.kts")


@dataclass(frozen=True)
class Maven:
    name = "Maven"
    test = ("mvn", "--batch-mode", "test", "-Dmaven.test.failure.ignore", "-Dsurefire.skipAfterFailureCount=0")
    report = "**/surefire-reports/TEST-*.xml"
    litter = ("target/",)
    offline = ("--offline", "-DtrimStackTrace=false")
    after_crash = ("-DreuseForks=false",)

    def select(self, refs: Sequence[TestRef]) -> list[str]:
        """Nested classes are only found by their outer class, without a method."""
        names = (
            f"{Path(ref.file).stem}#{ref.function}*"
            if re.fullmatch(r"\w+", ref.function or "")
            else Path(ref.file).stem
            for ref in refs
        )
        lenient = ["-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false"]
        return [f"-Dtest={','.join(dict.fromkeys(names))}", *lenient]

    def keep_downloads(self, site: Site) -> None:
        assert site.downloads
        repository = site.downloads / "maven"
        repository.mkdir(exist_ok=True)
        site.environment.readable.append(str(repository))
        site.environment.variables["MAVEN_OPTS"] = f"-Dmaven.repo.local={repository}"


@dataclass(frozen=True)
class Gradle:
    test: tuple[str, ...]
    name = "Gradle"
    report = "**/build/test-results/**/TEST-*.xml"
    litter = ("build/", ".gradle/", ".kotlin/")
    offline = ("--offline", "--no-build-cache")
    after_crash = ()

    def select(self, refs: Sequence[TestRef]) -> list[str]:
        """Everything runs: `--tests` fails each subproject in which it matches nothing."""
        return []

    def keep_downloads(self, site: Site) -> None:
        """Gradle writes to its home on every run."""
        site.environment.variables["GRADLE_USER_HOME"] = str(site.build_dir / "gradle")


def find_build(base: Tree, folder: str, *, climb: bool) -> tuple[str, Maven | Gradle] | None:
    """The build in a folder, and the folder from which it runs: a module's is that of the build that includes it."""
    here = PurePosixPath(folder)
    if str(here / "pom.xml") in base:
        for above in here.parents if climb else ():
            if f"<module>{here.relative_to(above)}</module>" in base.text(str(above / "pom.xml")):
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
