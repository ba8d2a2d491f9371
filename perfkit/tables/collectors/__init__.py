"""What profilers and schedulers write becomes runs."""
