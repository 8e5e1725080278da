"""The score, its grade, and the comparison of two results. Nothing here reads or writes a file."""
