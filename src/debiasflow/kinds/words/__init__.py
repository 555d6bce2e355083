"""Word vectors: a vocabulary, with a vector for each word."""
