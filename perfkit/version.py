"""The release number, read by the build too."""

__version__ = "2.0.0"
