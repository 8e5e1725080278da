"""From gateway events and stored messages to turns, through one adapter for each runtime."""
