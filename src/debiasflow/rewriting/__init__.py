"""Rewrites names and counterparts in a text, before a tokenizer cuts it into pieces."""
