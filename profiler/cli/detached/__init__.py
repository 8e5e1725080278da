"""The work that the skill leaves running in a detached process, with one module for each kind of job."""
