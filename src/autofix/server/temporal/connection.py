"""Reach Temporal, and wake a job's workflow from the server's threads."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from anyio.from_thread import start_blocking_portal
from temporalio.client import Client
from temporalio.envconfig import ClientConfig
from temporalio.service import RPCError

from autofix.contracts.errors import EnvironmentFault
from autofix.server.temporal.workflow import COMMAND_SIGNAL, QUEUE, WORKFLOW, WorkflowInput

_RPC_TIMEOUT = timedelta(seconds=30)


async def connect(address: str) -> Client:
    """Connect to Temporal. The namespace, TLS and an API key come from Temporal's own variables and settings file."""
    settings = ClientConfig.load_client_connect_config()
    settings["target_host"] = address
    # fsspec has read its variables by now. With these, an agent could forge a command or a checkpoint.
    for name in [name for name in os.environ if name.startswith(("TEMPORAL_", "FSSPEC_"))]:
        del os.environ[name]
    try:
        return await Client.connect(**settings)
    except RuntimeError as error:
        message = f"No answer from Temporal at {address}. Start it, or check --temporal. It said: {error}"
        raise EnvironmentFault("temporal_unreachable", message) from None


@contextmanager
def dispatching(address: str, silence_seconds: float) -> Iterator[Callable[[str, str], None]]:
    """Yield the function that wakes a job. It takes the job's id and the kind of its new command."""

    async def wake(job_id: str, kind: str) -> None:
        """Signal the workflow, and start it if it is not running. Temporal does both as one."""
        try:
            await client.start_workflow(
                WORKFLOW,
                WorkflowInput(job_id, silence_seconds),
                id=f"autofix-{job_id}",
                task_queue=QUEUE,
                start_signal=COMMAND_SIGNAL,
                start_signal_args=[kind],
                rpc_timeout=_RPC_TIMEOUT,
            )
        except RPCError as error:
            message = f"Temporal did not accept the job ({error}). Send the request again once Temporal is running."
            raise EnvironmentFault("temporal_unreachable", message) from None

    with start_blocking_portal() as loop:
        client = loop.call(connect, address)
        yield lambda job_id, kind: loop.call(wake, job_id, kind)
