"""What is built on kernels: search, explanations and pictures."""
