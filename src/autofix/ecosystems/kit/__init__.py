"""The parts that every ecosystem shares: results, time limits, configured commands and check reports."""
