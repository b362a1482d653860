"""From rules to numbers: one pair, or the blocks of a matrix by one of several routes."""
