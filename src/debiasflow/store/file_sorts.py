"""To be deleted once its importers use store/outputs.py."""

from debiasflow.store import outputs


class Sort:
    RECORDS = outputs.Sort.RECORDS
    TRANSFORM = outputs.Sort.EXPORT
    STAMP = None
