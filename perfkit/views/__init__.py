"""Results as charts and as reports."""
