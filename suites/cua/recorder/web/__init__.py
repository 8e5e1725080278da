"""Records generated pages in headless Chromium, with boxes from the DOM."""
