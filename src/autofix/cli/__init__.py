"""The command line: parse, call a flow, show the result."""

# The commands, under their headings in `--help`. Only the module of the command that was typed is imported.
COMMANDS = {
    "Fix and prove": {
        "fix": "fix:fix",
        "autopilot": "fix:autopilot",
        "verify": "verify:verify",
        "replay": "verify:replay",
        "pr-check": "verify:pr_check",
        "demo": "fix:demo",
    },
    "Look at a job": {
        "status": "job_status:status",
        "list": "job_status:list_jobs",
        "log": "job_status:log",
        "diff": "job_results:diff",
        "report": "job_results:report",
    },
    "Control a job": {
        "apply": "job_results:apply",
        "revise": "job_control:revise",
        "approve": "job_control:approve",
        "resume": "job_control:resume",
        "retry": "job_control:retry",
        "cancel": "job_control:cancel",
    },
    "Publish": {
        "publish-check": "publishing:publish_check",
        "publish": "publishing:publish",
        "ci": "publishing:ci",
        "checkout-pr": "publishing:checkout_pr",
    },
    "Learn": {
        "notes": "notes:notes",
        "eval": "learning:evaluate",
        "evolve": "learning:evolve",
        "instructions": "learning:instructions",
    },
    "Run a job from a coding agent": {
        "start": "fix:start",
        "next": "agent_steps:next_step",
        "agent-complete": "agent_steps:agent_complete",
        "mcp": "plugin:mcp",
        "bundle-path": "plugin:bundle_path",
        "stop-hook": "plugin:stop_hook",
    },
    "For a team": {
        "serve": "serving:serve",
        "worker": "serving:worker",
    },
    "Set up": {
        "doctor": "doctor:doctor",
        "init": "init:init",
        "config": "config:config",
        "clean": "clean:clean",
        "credential-set": "forges:credential_set",
        "credential-status": "forges:credential_status",
        "agents": "doctor:agents",
    },
}
