"""One module for each protocol that a model is reached by."""
