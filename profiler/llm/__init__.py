"""Direct calls to a model, and what holds for a model whoever calls it: its errors, tokens and prices."""
