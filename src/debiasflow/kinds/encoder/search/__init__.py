"""Old import paths, until their importers have moved."""
