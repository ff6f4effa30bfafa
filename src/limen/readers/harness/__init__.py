"""One reader for each harness. None imports its harness."""
