"""One small file per input format."""
