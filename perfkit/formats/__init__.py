"""Files, JSON and CSV, for every other part. Nothing here knows what a run is."""
