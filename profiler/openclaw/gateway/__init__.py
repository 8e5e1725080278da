"""Install OpenClaw, and run a private gateway that belongs to clawprof."""
