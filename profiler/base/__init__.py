"""What every other package needs: errors, folders, file reading and writing, token counts."""
