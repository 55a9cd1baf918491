"""Stand-ins for the forges that cannot be run in a test. They take the same set-up calls as the real Gitea."""
