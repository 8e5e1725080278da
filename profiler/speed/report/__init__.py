"""A benchmark result, a trend and the checks of `doctor`, as people read them."""
