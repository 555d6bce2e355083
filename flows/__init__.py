"""The flows: one run, a scheduled run, and the runs that publish nothing."""
