"""The offline computer-use suite. A vision model is asked directly, and nothing that it says is carried out."""
