"""Run jobs on many machines: each is a Temporal workflow, and `autofix worker` runs its activities."""
