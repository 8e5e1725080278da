"""What every other package needs: errors, files, the Turn type and statistics."""
