"""The release number, read by the build too."""

__version__ = "3.0.0"
