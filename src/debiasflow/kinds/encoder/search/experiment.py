from debiasflow.search import experiment
from debiasflow.search.rankers import ranker_of as embed_with  # noqa: F401


class SearchExperiment(experiment.SearchExperiment):
    def assess(self, ranker, progress):
        return self.run(ranker, progress).assessment
