"""What a name does to a search."""
