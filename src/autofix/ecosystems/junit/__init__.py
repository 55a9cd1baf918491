"""Support any test command that writes JUnit XML. Maven and Gradle need no configuration."""

import re
from pathlib import PurePosixPath

from autofix.ecosystems.base import Ecosystem, LocalPackage
from autofix.host.tree import Tree


def _read_package(tree: Tree, manifest: str) -> LocalPackage:
    text = tree.text(manifest)
    before, _, after = text.partition("<parent>")
    own = re.findall(r"<artifactId>\s*([^<\s]+)", before + after.partition("</parent>")[2])
    named = set(re.findall(r"<artifactId>\s*([^<\s]+)", text))
    tops = [str(it) for it in PurePosixPath(manifest).parents if "<module>" in tree.text(str(it / "pom.xml"))]
    return LocalPackage("junit", manifest, "".join(own[:1]), named, workspace=tops[-1] if tops else None)


ECOSYSTEM = Ecosystem(
    "autofix.ecosystems.junit.project:detect",
    manifests=r"pom\.xml|(build|settings)\.gradle(\.kts)?",
    source_suffixes=(".java", ".kt", ".scala", ".groovy"),
    package_readers={"pom.xml": _read_package},
    login_files=(".m2/settings.xml",),
    needs_manifest=False,
)
