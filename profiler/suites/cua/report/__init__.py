"""A computer-use run, as people read it."""
