"""Several rows become one run: long tables, counter passes and samples."""
