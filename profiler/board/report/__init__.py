"""A board on the terminal, as a page, as Markdown and as CSV."""
