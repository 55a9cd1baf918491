"""Reach Temporal, and wake a job's workflow from the server's threads."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from datetime import timedelta
from typing import TypeVar

from temporalio.client import Client
from temporalio.envconfig import ClientConfig
from temporalio.service import RPCError

from autofix.contracts.errors import EnvironmentFault
from autofix.server.temporal.workflow import COMMAND_SIGNAL, QUEUE, WORKFLOW, WorkflowInput

T = TypeVar("T")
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


class Dispatcher:
    def __init__(self, address: str, silence_seconds: float) -> None:
        self._silence_seconds = silence_seconds
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._client = self._await(connect(address))

    def wake(self, job_id: str, kind: str) -> None:
        """Signal the workflow, and start it if it is not running. Temporal does both as one."""
        starting = self._client.start_workflow(
            WORKFLOW,
            WorkflowInput(job_id, self._silence_seconds),
            id=f"autofix-{job_id}",
            task_queue=QUEUE,
            start_signal=COMMAND_SIGNAL,
            start_signal_args=[kind],
            rpc_timeout=_RPC_TIMEOUT,
        )
        try:
            self._await(starting)
        except RPCError as error:
            message = f"Temporal did not accept the job ({error}). Send the request again once Temporal is running."
            raise EnvironmentFault("temporal_unreachable", message) from None

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _await(self, work: Coroutine[object, object, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()
