"""The commands that an agent proposes for a project whose tests autofix cannot run by itself."""

import shlex

from autofix.config.programs import check_programs
from autofix.config.settings import Commands, ProjectChoice, ProjectConfig, Settings, UserConfig
from autofix.contracts.errors import InputError
from autofix.contracts.model import Model


class ProposedCommands(Model):
    project: ProjectChoice
    commands: Commands
    test_packages: tuple[str, ...] = ()

    @classmethod
    def parse(cls, content: bytes, user: UserConfig) -> "ProposedCommands":
        """Take from an agent's .autofix.yml how to install and test, and nothing else, such as a policy."""
        from autofix.config.load import PROJECT_FILE, parse  # imported late, so that `status` loads no YAML parser

        config = parse(ProjectConfig, content, PROJECT_FILE)
        check_programs(config, user)
        if config.project.framework == "auto":
            raise InputError("invalid_config", f"{PROJECT_FILE} names no `project.framework`. Add it.")
        given = config.commands.get(config.project.framework.replace("-", "_"), Commands())
        commands = Commands(setup=given.setup, test=given.test, report=given.report)
        return cls(project=config.project, commands=commands, test_packages=config.test_packages)

    @property
    def given_commands(self) -> dict[str, tuple[str, ...] | str]:
        return self.commands.model_dump(exclude_none=True)

    def over(self, settings: Settings) -> Settings:
        """Return the settings with these commands. An agent's `setup` command gets no registry's credentials."""
        framework = self.project.framework
        commands = settings.commands_for(framework).model_copy(update=self.given_commands)
        withheld = {"registry_env": (), "registry_files": ()} if self.commands.setup else {}
        changed = {
            "project": self.project,
            "commands": {**settings.commands, framework.replace("-", "_"): commands},
            "extra_requirements": tuple(dict.fromkeys((*settings.extra_requirements, *self.test_packages))),
            "grants": settings.grants.model_copy(update=withheld),
            "setup_is_proposed": bool(self.commands.setup),
        }
        return settings.model_copy(update=changed)

    @property
    def init_command(self) -> str:
        """Return the command line that tries the proposal and writes it to .autofix.yml."""
        options = [
            ("--root", self.project.root),
            ("--framework", self.project.framework),
            ("--setup-command", shlex.join(self.commands.setup or ())),
            ("--test-command", shlex.join(self.commands.test or ())),
            ("--report", self.commands.report),
            *(("--with", package) for package in self.test_packages),
        ]
        return shlex.join(["autofix", "init", *(word for name, value in options if value for word in (name, value))])
