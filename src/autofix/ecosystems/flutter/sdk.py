"""Make the user's Flutter or Dart SDK work in the sandbox, which never lets anything write to it."""

import json
import os
import re
import shutil
from importlib import resources
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.host import process
from autofix.host.tools import find_tool, fingerprint, require_tool

# The folders of the SDK in which Flutter's tool, or its Gradle plugin, creates files.
_WRITTEN_IN = (
    ".", "bin", "bin/cache", "bin/cache/artifacts", "bin/cache/artifacts/engine", "packages", "packages/flutter_tools",
)  # fmt: skip
_COPIED_WHOLE = ("bin/internal", "packages/flutter_tools/gradle", "packages/flutter_tools/.dart_tool")
_LARGE = 1024 * 1024
_MIRROR_VARIABLES = ("PUB_HOSTED_URL", "FLUTTER_STORAGE_BASE_URL")


def mirrors() -> dict[str, str]:
    """Return the user's mirrors of pub.dev and of Flutter's downloads. An address that holds a login needs a grant."""
    return {name: url for name in _MIRROR_VARIABLES if (url := os.environ.get(name)) and "@" not in url}


def sdk_fingerprint(program: str) -> object:
    """Identify the installed SDK. An upgrade of Flutter may leave its launcher unchanged, but never its stamp."""
    tool = find_tool(program)
    stamps = tool.path.resolve().parent.glob("cache/flutter_tools.stamp") if tool else ()
    return fingerprint(program), [stamp.read_bytes() for stamp in stamps]


def use_flutter(checkout: SandboxedCheckout) -> None:
    tool = require_tool("flutter", "Install the Flutter SDK.")
    # This runs unsandboxed, away from the project: a shim needs the user's home, and a new SDK downloads its parts.
    argv: list[str | Path] = [tool.path, "--version", "--machine"]
    done = process.run(argv, cwd=checkout.temp, env=os.environ, timeout=checkout.timeout)
    checkout.require(done, "Check the SDK with `flutter doctor`.")
    facts = _first_object(done.stdout.decode(errors="replace"))
    checkout.environment.versions["flutter"] = facts.get("frameworkVersion", "unknown")
    sdk = Path(facts.get("flutterRoot") or tool.path.resolve().parents[1])
    if not (sdk / "bin/cache").is_dir():  # repackaged by a distribution, so as to be read-only
        checkout.environment.use(tool)
        return
    _mirror(sdk, checkout.env_dir / "flutter", ".")
    launcher = checkout.env_dir / "bin/flutter"
    launcher.parent.mkdir()
    launcher.write_bytes(resources.files(__package__).joinpath("launcher.sh").read_bytes())
    launcher.chmod(0o755)
    dart = sdk / "bin/cache/dart-sdk"
    checkout.environment.path += [str(launcher.parent), str(dart / "bin")]
    checkout.environment.readable += [str(sdk), str(dart.resolve())]


def use_dart(checkout: SandboxedCheckout) -> None:
    tool = require_tool("dart", "Install the Dart SDK.")
    folder = tool.path.resolve().parent
    # Flutter's `dart` is a script that updates Flutter.
    sdk = next((path for path in (folder / "cache/dart-sdk", folder.parent) if (path / "lib/_internal").is_dir()), None)
    if sdk:
        checkout.environment.path.append(str(sdk / "bin"))
        checkout.environment.readable.append(str(sdk))
    else:
        checkout.environment.use(tool)
    done = checkout.require(checkout.run(["dart", "--version"]), "Check the Dart SDK.")
    version = re.search(r"(?<!\d)\d+\.\d+\.\d+\S*", done.output)
    checkout.environment.versions["dart"] = version[0] if version else "unknown"


def _mirror(sdk: Path, mirror: Path, folder: str) -> None:
    """Mirror the SDK in a few megabytes, by copying what Flutter writes to and linking the rest."""
    (mirror / folder).mkdir()
    for original in (sdk / folder).iterdir():
        name = original.relative_to(sdk).as_posix()
        if original.is_dir() and name in _WRITTEN_IN:
            _mirror(sdk, mirror, name)
        elif original.is_dir() and name in _COPIED_WHOLE:
            shutil.copytree(original, mirror / name, ignore=shutil.ignore_patterns(".gradle", ".kotlin", "build"))
        elif original.is_file() and original.stat().st_size < _LARGE:
            shutil.copy2(original, mirror / name)  # with its time, by which Flutter tells whether to rebuild itself
        else:
            (mirror / name).symlink_to(original)


def _first_object(output: str) -> dict[str, str]:
    """Parse the first JSON object in the output. Flutter's first run prints a welcome around it."""
    try:
        return dict(json.JSONDecoder().raw_decode(output, output.index("{"))[0])
    except ValueError:
        return {}
