"""The subcommands of `clawprof suite`."""
