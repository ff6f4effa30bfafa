"""Orchestration: what the commands and the Python calls share."""
