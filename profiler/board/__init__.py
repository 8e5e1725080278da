"""The leaderboard: stored runs of any kind, ranked where they can be compared."""
