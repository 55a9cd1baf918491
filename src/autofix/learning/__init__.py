"""Learn from a repository's own bugs: score agents on them, and improve what the agents are told."""
