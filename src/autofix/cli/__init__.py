"""The command line: parse, call a flow, show the result."""
