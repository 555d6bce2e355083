"""The search test: what a person's name does to the ranking that `score(query, documents)` gives."""
