"""One module a gate, each with a `judge(case)`."""
