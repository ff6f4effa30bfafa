"""The package version."""

VERSION = "0.1.0"
SPEC_VERSION = "2.0.0"
"""Of limen's numbered rules."""
