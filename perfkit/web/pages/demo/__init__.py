"""The parts of the guided demo."""
