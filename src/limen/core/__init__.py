"""Errors, canonical JSON, content ids, seeded streams and atomic writes."""
