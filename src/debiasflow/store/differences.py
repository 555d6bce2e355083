from debiasflow.store.history import diff as diff
