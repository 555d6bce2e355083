"""Sentence encoders. Their token table goes through the steps as word vectors do."""
