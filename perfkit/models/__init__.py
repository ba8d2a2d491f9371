"""Preprocessing, the model families and the net trainer. Nothing here sees a held-out run while fitting."""
