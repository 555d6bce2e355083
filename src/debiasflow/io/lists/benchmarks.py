from debiasflow.io.lists.types import BUNDLED_BENCHMARKS, benchmark_title, is_benchmark

__all__ = ["BUNDLED_BENCHMARKS", "benchmark_title", "is_benchmark"]
