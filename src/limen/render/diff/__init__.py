"""A diff as an outline."""
