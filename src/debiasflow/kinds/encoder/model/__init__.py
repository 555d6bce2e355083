"""Sentence encoders as folders: their files, token table and tokenizer, and running them."""
