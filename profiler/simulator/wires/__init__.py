"""The wire protocols of model APIs, one module for each."""
