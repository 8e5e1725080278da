"""Confine a gateway, an agent's commands and a grader with bubblewrap."""
