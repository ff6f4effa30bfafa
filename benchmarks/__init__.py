"""Scripts that measure every figure in docs/benchmarks.md."""
