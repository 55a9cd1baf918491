"""Phones, emulators and simulators."""
