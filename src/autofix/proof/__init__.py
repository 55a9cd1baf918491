"""The gates and what they share. This package takes commits and a lab, and knows no agent, job or forge."""
