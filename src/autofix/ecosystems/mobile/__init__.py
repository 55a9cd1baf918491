"""What the members that build an app for a device have in common."""
