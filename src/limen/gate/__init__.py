"""Checks that turn a document into an exit code."""
