"""Arrays in, numbers out. Nothing here knows a model name or a report."""
