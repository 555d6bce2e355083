from debiasflow.metrics.downstream import Decisions as Decisions
from debiasflow.metrics.downstream import linear_model as linear_model
