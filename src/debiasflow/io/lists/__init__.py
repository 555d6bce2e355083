"""Reads word lists as people save them."""
