"""What trees have in common: keys, fragments and their numbers."""
