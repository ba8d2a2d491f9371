"""Measuring: a campaign file says what to run, and its runs are made here or as Slurm jobs."""
