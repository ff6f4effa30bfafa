"""Synthetic data with planted truth."""
