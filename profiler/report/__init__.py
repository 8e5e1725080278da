"""What people read: text in two languages, the terminal and the HTML page."""
