"""This pytest plugin reports to autofix.

Set-up copies it into the environment. It is loaded by the project's own Python, so it imports nothing from autofix and
keeps to what Python 3.7 and pytest 4 have. It only observes: `python/results.py` draws the conclusions.
"""
