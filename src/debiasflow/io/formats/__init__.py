"""Readers and writers of embedding files."""
