"""The tree as flat arrays, and what it may remember about its nodes."""
