"""Delimited text, workbooks and typed tables become named columns."""
