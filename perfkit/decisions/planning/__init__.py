"""What to measure next: which counters, and which runs. See docs/planning.md."""
