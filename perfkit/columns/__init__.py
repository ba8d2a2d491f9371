"""What a column's name means, and in what unit."""
