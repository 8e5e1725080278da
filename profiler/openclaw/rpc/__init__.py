"""Talk to a running gateway: connect, ask about its set-up, and start and watch turns."""
