"""Create a job, give each stage its context, take the next step, launch agents, and resume or cancel."""
