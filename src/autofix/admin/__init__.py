"""Set up and look after an installation: `doctor`, `init`, grants, `clean` and the demo."""
