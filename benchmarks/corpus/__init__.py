"""Real bugs of released packages. The records hold none of their code."""
