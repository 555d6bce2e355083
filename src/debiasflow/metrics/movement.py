from debiasflow.metrics.usefulness import movement as movement
