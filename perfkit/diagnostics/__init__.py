"""Scores and findings -> the results that pages, the command line and the report all show."""
