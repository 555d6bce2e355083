"""Tables as users save them: one reader for every format, and a writer that replaces columns."""
