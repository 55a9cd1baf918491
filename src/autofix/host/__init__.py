"""The machine: processes, the sandbox, git and redaction."""
