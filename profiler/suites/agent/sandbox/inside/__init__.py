"""Scripts that run inside the sandbox. They import nothing of clawprof."""
