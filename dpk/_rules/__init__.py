"""One file for each kernel: its published equation, and the code that follows it."""
