from debiasflow.metrics.bias import swap_distance as swap_distance
