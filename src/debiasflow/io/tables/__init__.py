"""Tables as users save them: finds the separator, the header and the columns."""
