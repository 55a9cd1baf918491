version: 1
agent:
  name: builtin
  model: small-model
  base_url: http://localhost:11434/v1
  interactive: false
  mode: guided
  mcp_servers: {docs: {command: [docs-server], env: [DOCS_KEY]}}
  tool_guard: [guard]
  instructions: [Be brief.]
  limits: {attempts: 2}
presets:
  team:
    name: command
    command: [sh, agent.sh]
    roles: {challenge: {name: codex}}
    challenge: false
    candidates: [{name: codex}, {name: aider}]
    first_try: {name: builtin}
sandbox: bubblewrap
limits:
  attempts: 4
  job_seconds: 600
  max_cost: 2.5
  setup_seconds: 100
  suite_seconds: 200
  test_seconds: 30
  agent_steps: 20
  agent_tokens: 100000
policy: {max_changed_files: 20}
allowed_programs: [just]
instructions: [Write British English.]
grants:
  /srv/slugs: {files: [.env.test], env: [DATABASE_URL], ports: [5432], registry_env: [NPM_TOKEN], registry_files: [.npmrc]}
forges: {"https://git.example.com": gitea}
publish_to: ["https://git.example.com/team/slugs"]
