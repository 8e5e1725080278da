"""Turn a run's samples into checked figures and a metrics file."""
