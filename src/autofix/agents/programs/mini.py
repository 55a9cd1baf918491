"""Drive mini-swe-agent, which enforces the limits itself and leaves a record of its run."""

from autofix.agents.programs.agent_run import AgentRun
from autofix.contracts.tasks import Usage
from autofix.host import files
from autofix.host.parsing import parse_object, table


def drive(run: AgentRun) -> None:
    record_file = run.results / "mini-trajectory.json"
    files.remove(record_file)
    arguments = [
        "--yolo", "--exit-immediately", *run.model_option, f"--output={record_file}",
        "--config=mini.yaml", f"--config=agent.step_limit={run.assignment.limits.agent_steps}",
        f"--cost-limit={run.dollars_left:.6f}",
        f"--task={run.short_prompt()}",
    ]  # fmt: skip
    try:
        done = run.execute(arguments, lambda line: run.show(line.decode(errors="replace")))
    finally:
        record = parse_object(run.read_if_written(record_file))
        outcome = record.get("info", {})
        replies = [(message.get("extra") or {}).get("response") for message in record.get("messages", ())]
        counts = [reply.get("usage") or {} for reply in replies if isinstance(reply, dict)]
        read, written = (sum(count.get(key, 0) for count in counts) for key in ("prompt_tokens", "completion_tokens"))
        cached = sum(table(count, "prompt_tokens_details").get("cached_tokens") or 0 for count in counts)
        cost = outcome.get("model_stats", {}).get("instance_cost") or None
        run.spend(Usage(input_tokens=read, cached_tokens=cached, output_tokens=written, cost_usd=cost))
    if outcome.get("exit_status") == "LimitsExceeded":
        raise run.over_budget() if run.dollars_left <= 0 else run.out_of_steps()
    if outcome.get("exit_status") != "Submitted":
        last = (record.get("messages") or [{}])[-1]
        raise run.failure(f"{outcome['exit_status']}: {last.get('content')}" if outcome else done.stderr)
