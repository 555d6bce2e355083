"""The speed of `blind_text` beside MiniLM's tokenizer, and the memory of `debiasflow blind`.

python benchmarks/blind_text.py
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from tokenizers import Tokenizer

import debiasflow

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.resumes import resumes


def seconds(work):
    """The least processor time of three runs. The first one also loads the lists."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def compare_speeds(texts, people):
    tokenizer = Tokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    tokenizer.no_truncation()
    tokenizer.no_padding()
    usual = seconds(lambda: [tokenizer.encode(text) for text in texts])
    print(f"{sum(map(len, texts)):,} characters. The tokenizer takes {usual:.2f} s.")
    print(f"With people: {seconds(lambda: debiasflow.blind_text(texts, people=people)) / usual:.2f} of that")
    print(f"Without: {seconds(lambda: debiasflow.blind_text(texts)) / usual:.2f} of that")


def measure_memory(texts, people, rows):
    with tempfile.TemporaryDirectory() as folder:
        source, table = f"{folder}/resumes.csv", pd.DataFrame({"name": people, "text": texts})
        for start in range(0, rows, len(table)):
            table.to_csv(source, mode="a", header=not start, index=False)
        command = [sys.executable, "-m", "debiasflow", "blind", source, f"{folder}/blind.csv"]
        # A child's ru_maxrss starts at its parent's size, which is why this runs before the tokenizer loads.
        _, _, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
    print(f"{rows:,} résumés: {usage.ru_maxrss >> 10} MB, {usage.ru_utime:.0f} s")


if __name__ == "__main__":
    _, persons, documents = zip(*resumes(500), strict=True)
    names = [person.column for person in persons]
    for count in (10_000, 100_000):
        measure_memory(documents, names, count)
    compare_speeds(documents, names)
