"""The kernel classes."""
