"""Present a job to people and programs: terminal text, Markdown, HTML, the pull request and `proof.json`."""
