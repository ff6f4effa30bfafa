"""Argument parsing only. Heavy imports wait until a command runs."""
