"""What is known: who played what, the songs' names, splits, histories and search."""
