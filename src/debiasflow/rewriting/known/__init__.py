"""Takes a known person's name out of a text. Start with name.py. The modules above guess names instead."""
