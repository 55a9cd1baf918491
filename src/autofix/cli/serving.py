"""The commands `serve` and `worker`."""

import logging
import re
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated

from typer import Option

from autofix.cli.context import CliContext
from autofix.cli.options import Yes
from autofix.contracts.errors import EnvironmentFault, InputError
from autofix.forges.members import FORGES
from autofix.host import locks
from autofix.host.redact import redact
from autofix.server import CAPABILITY

if TYPE_CHECKING:
    from autofix.server.shared_store import SharedStore

_EXTRAS = {"server": ("fsspec", "starlette", "uvicorn"), "fleet": ("fsspec", "temporalio")}


@dataclass
class RunOptions:
    temporal: Annotated[str | None, Option(metavar="ADDRESS", help="Temporal's host and port, for workers.")] = None
    storage: Annotated[
        str | None, Option(metavar="PLACE", help="With --temporal: a folder or s3:// address that all machines share.")
    ] = None
    jobs: Annotated[int, Option(metavar="N", min=1, max=64, help="Jobs that this machine runs at a time.")] = 2
    sandbox: Annotated[str | None, Option(metavar="NAME", help="As for `fix`, but only a full sandbox.")] = None

    def store(self, cli: CliContext) -> "SharedStore":
        from autofix.server.shared_store import SharedStore

        if bool(self.temporal) != bool(self.storage):
            raise InputError("usage", "--temporal and --storage go together. Give both, the same on every machine.")
        return SharedStore(self.storage or str(cli.home.server / "ledger"))


def serve(
    cli: CliContext,
    run: RunOptions,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="The port; 0 picks a free one.")] = 8470,
    public_url: Annotated[str | None, Option(metavar="URL", help="The address by which others reach it.")] = None,
    label: Annotated[str, Option(metavar="NAME", help="The label that starts a job.")] = "autofix",
    yes: Yes = False,
    worker_timeout: Annotated[
        float, Option(metavar="SECONDS", min=5, help="Reassign the jobs of a worker that is silent this long.")
    ] = 60,
) -> None:
    """Take jobs from webhooks and a JSON API, and show them on a page."""
    _prepare("server", *(["fleet"] if run.temporal else []))
    import uvicorn

    from autofix.server.access import ServerAccess
    from autofix.server.app import application
    from autofix.server.intake import Intake

    for folder in (cli.home.root, cli.home.server):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    refusal = f"A server already runs in {cli.home.root}. Stop it, or pass another --home."
    with locks.hold_or_refuse(cli.home.server / "server.lock", refusal), ExitStack() as held:
        access, store = ServerAccess.of(cli.home, host, public_url), run.store(cli)
        listener = held.enter_context(_listen(host, port))
        intake = Intake(cli.home, store, _start_workers(cli, run, store, worker_timeout, held), label=label, yes=yes)
        intake.wake_unfinished()
        url = (public_url or f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}").rstrip("/")
        sources = {"token": access.token.source, "webhookSecret": access.webhook_secret.source}
        cli.answer(
            {"url": url, **{f"{name}Source": source for name, source in sources.items()}},
            f"Page      {url}\nToken     in {access.token.source}\n"
            f"Webhooks  {url}/webhooks/{', '.join(FORGES)}\nSecret    in {access.webhook_secret.source}",
        )
        sys.stdout.flush()
        settings = uvicorn.Config(application(intake, access), log_level="warning", timeout_graceful_shutdown=10)
        uvicorn.Server(settings).run([listener])


def worker(
    cli: CliContext,
    run: RunOptions,
    has: Annotated[
        list[str] | None, Option(metavar="NAME", help="Also take jobs that need this, such as android. Repeatable.")
    ] = None,
) -> None:
    """Run the jobs of an `autofix serve --temporal`."""
    _prepare("fleet")
    import asyncio

    from autofix.server.job_worker import JobWorker
    from autofix.server.temporal.worker import run_worker

    if not run.temporal:
        raise InputError("usage", "Say where the jobs come from: --temporal ADDRESS --storage PLACE.")
    capabilities = list(dict.fromkeys([*map(str.lower, has or ()), *(["macos"] if sys.platform == "darwin" else [])]))
    if invalid := [name for name in capabilities if not re.fullmatch(CAPABILITY, name)]:
        raise InputError("usage", f"--has cannot be {invalid[0]!r}. Use up to 40 letters, digits and inner hyphens.")
    job_worker = JobWorker(cli.home, run.store(cli), run.sandbox)

    def ready() -> None:
        besides = f", and those that need {', '.join(capabilities)}" if capabilities else ""
        facts = {"jobs": run.jobs, "has": capabilities, "sandbox": job_worker.isolation.sandbox}
        cli.answer(facts, f"Taking jobs, {run.jobs} at a time{besides}. Sandbox: {job_worker.isolation.described}.")
        sys.stdout.flush()

    asyncio.run(run_worker(job_worker, run.temporal, run.jobs, capabilities, ready))


def _start_workers(
    cli: CliContext, run: RunOptions, store: "SharedStore", worker_timeout: float, held: ExitStack
) -> Callable[[str, str], None]:
    if run.temporal:
        from autofix.server.temporal.connection import dispatching

        return held.enter_context(dispatching(run.temporal, worker_timeout))
    from autofix.server.job_worker import JobWorker
    from autofix.server.local_workers import LocalWorkers

    return held.enter_context(closing(LocalWorkers(JobWorker(cli.home, store, run.sandbox), run.jobs))).wake


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        message = f"Cannot listen on port {port} of {host}: {error.strerror}. Choose another --port or --host."
        raise EnvironmentFault("cannot_listen", message) from None
    # asyncio does this only for sockets that it made itself. Without it, each answer waits 40 ms for its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def _prepare(*extras: str) -> None:
    if not all(find_spec(module) for extra in extras for module in _EXTRAS[extra]):
        install = f"pip install '.[{','.join(extras)}]'"
        raise InputError("extra_missing", f"This command needs more packages. In autofix's clone, run: {install}")
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting("%(asctime)s %(message)s"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("autofix").setLevel(logging.INFO)
