"""What every layer needs: errors, checks, numbers and containers."""
