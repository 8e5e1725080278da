"""A private gateway that is set up as the user's own is, but can reach neither their chats nor their files."""
