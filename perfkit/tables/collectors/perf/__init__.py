"""The three layouts of perf stat."""
