"""Each gate is one module with a `judge(case)`. `gate_table.py`, one level up, says when each runs."""
