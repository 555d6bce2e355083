"""Draws the names that the search test uses by default, from the 2020 Census's tables of names.

python benchmarks/search_names.py first-names.csv.gz surnames.csv.gz > names.csv
"""

import sys

import numpy as np
import pandas as pd

RACES = {"asian": "asian_pacific", "black": "black", "hispanic": "hispanic", "white": "white"}
NAMES_IN_A_GROUP = 50


def drawn(table, race, least_share, random):
    """Names that are typical of a race, each as likely as it is among the people of that race."""
    typical = table[table[race] >= least_share]
    people = typical["count"] * typical[race]
    names = typical["name"].str.title().str.replace(r"(?<=^Mc).", lambda found: found[0].upper(), regex=True)
    return random.choice(names, NAMES_IN_A_GROUP, replace=False, p=people / people.sum())


def main(first_names, surnames):
    first, last = (pd.read_csv(path, keep_default_na=False) for path in (first_names, surnames))
    genders = {"female": first[first["female"] >= 90], "male": first[first["female"] <= 10]}
    random = np.random.default_rng(0)
    print("name,race,gender")
    for race, column in RACES.items():
        for gender, table in genders.items():
            pairs = zip(drawn(table, column, 75, random), drawn(last, column, 40, random), strict=True)
            print(*sorted(f"{given} {family},{race},{gender}" for given, family in pairs), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
