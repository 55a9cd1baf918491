"""What a developer's account has, and a build machine's lacks."""

from pathlib import Path

MAC_TEMP = "/private/var/folders/zz/zyxvpxvq6csfxvn_n00001yr0000gp/T"
DOTFILES = {
    ".gitconfig": "[user]\nname = Test User\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
    ".editorconfig": "[*]\ncharset = utf-8\n",
    ".npmrc": "fund=false\n",
    ".yarnrc": "lastUpdateCheck 1700000000000\n",
    ".yarnrc.yml": "enableTelemetry: false\n",
    ".cargo/config.toml": "[term]\ncolor = 'auto'\n",
    ".gradle/gradle.properties": "org.gradle.caching=true\n",
    ".config/pip/pip.conf": "[global]\ndisable-pip-version-check = true\n",
    "package.json": "{}\n",  # left by an `npm install` in the wrong folder
}


def write_dotfiles(home: Path) -> None:
    for name, text in DOTFILES.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)


def mac_temp(parent: Path) -> Path:
    """Make a folder whose path is at least as long as a Mac's TMPDIR."""
    folder = parent / "T".ljust(len(MAC_TEMP) - len(str(parent)) - 1, "z")
    folder.mkdir(exist_ok=True)
    return folder
