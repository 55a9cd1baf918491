"""Read and edit code through its syntax tree. Nothing here runs code or knows a gate.

To add a language, write a module like `go.py` and name it in `registry.py`. `base.py` says what it can declare.
"""
