"""What holds for a model whoever calls it: its errors and its prices."""
