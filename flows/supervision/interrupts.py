from debiasflow.core.children import resend_dropped_interrupts  # noqa: F401
