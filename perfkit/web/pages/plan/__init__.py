"""The tabs of the Plan page."""
