"""The parts of each page. The scripts in the top-level pages/ give their outlines."""
