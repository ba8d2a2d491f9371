"""Paths, archives and uploads become named bytes, and bytes become text."""
