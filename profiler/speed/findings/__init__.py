"""Why a set-up is slow or costly, worked out from a stored result."""
