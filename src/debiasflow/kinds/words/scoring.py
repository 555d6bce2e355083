from debiasflow.kinds.words.scores import rating as rating
