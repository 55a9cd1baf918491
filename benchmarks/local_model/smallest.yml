# A user's config for the smallest run of `autofix evolve`: one answer from the model for each task.
agent: {name: builtin, model: smollm2, mode: guided, challenge: false}
limits: {agent_steps: 1, attempts: 1}
