"""The scripts of the hard set's real applications."""
