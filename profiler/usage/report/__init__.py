"""Past use, as people read it."""
