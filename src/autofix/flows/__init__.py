"""Each flow is a short list of small stages. Flows render prompts and join the parts."""

# Each names a module with `plan(spec, state)`. It is imported when a step runs, so that `status` stays quick.
FLOWS = {
    "fix": "autofix.flows.fix",
    "verify": "autofix.flows.verify",
    "replay": "autofix.flows.replay",
    "adopt": "autofix.flows.adopt",
    "autopilot": "autofix.autopilot.flow",
    "trial": "autofix.learning.trial",
}
