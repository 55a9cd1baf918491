"""mini-swe-agent, which holds itself to the limits and leaves a record of its run."""

from autofix.agents.programs.agent_run import AgentRun, event_in
from autofix.contracts.tasks import Usage
from autofix.host import files


def drive(shift: AgentRun) -> None:
    record_file = shift.results / "mini-trajectory.json"
    files.remove(record_file)
    arguments = [
        *("--yolo", "--exit-immediately", *shift.model_option, f"--output={record_file}"),
        *("--config=mini.yaml", f"--config=agent.step_limit={shift.assignment.limits.agent_steps}"),
        f"--cost-limit={shift.dollars_left:.6f}",
        f"--task={shift.errand()}",
    ]
    try:
        done = shift.run(arguments, lambda line: shift.show(line.decode(errors="replace")))
    finally:
        record = event_in(shift.left_behind(record_file))
        outcome = record.get("info", {})
        replies = [(message.get("extra") or {}).get("response") for message in record.get("messages", ())]
        counts = [reply.get("usage") or {} for reply in replies if isinstance(reply, dict)]
        shift.spend(
            Usage(
                input_tokens=sum(count.get("prompt_tokens", 0) for count in counts),
                output_tokens=sum(count.get("completion_tokens", 0) for count in counts),
                cost_usd=outcome.get("model_stats", {}).get("instance_cost") or None,
            )
        )
    if outcome.get("exit_status") == "LimitsExceeded":
        raise shift.over_budget() if shift.dollars_left <= 0 else shift.out_of_steps()
    if outcome.get("exit_status") != "Submitted":
        last = (record.get("messages") or [{}])[-1]
        raise shift.failure(f"{outcome['exit_status']}: {last.get('content')}" if outcome else done.stderr)
