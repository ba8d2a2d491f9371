"""Every choice behind a result, and the documents and links that store it."""

from perfkit.settings.settings import Settings

__all__ = ["Settings"]
