"""Prints, as Markdown, how far the gender direction sorts nouns for things by their gender in German.

SOURCE and WORDLISTS are the German vectors and lists of benchmarks/languages.md.
The nouns are model-labelled.
"""

import argparse

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

import debiasflow
from debiasflow.core.algebra import unit

# German=English; the feminine nouns, then the masculine ones.
NOUNS = (
    "Brücke=bridge Sonne=sun Tür=door Straße=street Stadt=city Wand=wall Uhr=clock Lampe=lamp Flasche=bottle "
    "Zeitung=newspaper Nacht=night Luft=air Insel=island Treppe=staircase Karte=map Woche=week Milch=milk "
    "Suppe=soup Wolke=cloud Küste=coast Maschine=machine Grenze=border Frage=question Antwort=answer "
    "Farbe=color Erde=earth Kerze=candle Burg=castle Kamera=camera Batterie=battery",
    "Schlüssel=key Mond=moon Tisch=table Stuhl=chair Baum=tree Berg=mountain Fluss=river Garten=garden "
    "Wald=forest Regen=rain Schnee=snow Wind=wind Tag=day Monat=month Kaffee=coffee Käse=cheese Zug=train "
    "Brief=letter Spiegel=mirror Teppich=carpet Stein=stone Turm=tower Strand=beach Himmel=sky Boden=floor "
    "Preis=price Fehler=error Motor=engine Koffer=suitcase Kuchen=cake",
)


def rows(embeddings: debiasflow.Embeddings, words: list[str]) -> np.ndarray:
    return unit(np.array([embeddings[word] for word in words]))


def print_row(title: str, source: str, wordlists: str | None, language: int, poles: list[str]) -> None:
    before = debiasflow.read(source)
    after = debiasflow.debias(before, "hard", wordlists=wordlists)
    direction = debiasflow.direction(before, wordlists=wordlists)
    groups = [
        [word for pair in nouns.split() if (word := pair.split("=")[language]) in before] for nouns in NOUNS
    ]
    feminine, masculine, people = (rows(before, words) @ direction for words in (*groups, poles))
    labels = np.repeat([0, 1], [len(feminine), len(masculine)])
    probes = [
        cross_val_score(LogisticRegression(C=10), rows(embeddings, groups[0] + groups[1]), labels)
        for embeddings in (before, after)
    ]
    cells = [
        f"{len(feminine)} + {len(masculine)}",
        f"{(feminine[:, None] > masculine).mean():.0%}",
        f"{feminine.mean() - masculine.mean():.2f}",
        f"{people[0] - people[1]:.2f}",
        *(f"{scores.mean():.0%}" for scores in probes),
    ]
    print("|", " | ".join([title, *cells]), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", metavar="SOURCE")
    parser.add_argument("wordlists", metavar="WORDLISTS")
    parser.add_argument("--english", default="glove.6B.50d", help="vectors for the nouns' translations")
    arguments = parser.parse_args()
    print("| Vectors | Nouns | In order | Mean gap | Gap of *woman* and *man* | Probe | Probe after `hard` |")
    print("|---" * 7 + "|")
    print_row("German", arguments.source, arguments.wordlists, 0, ["Frau", "Mann"])
    print_row("English translations", arguments.english, None, 1, ["woman", "man"])


if __name__ == "__main__":
    main()
