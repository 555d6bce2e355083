"""What `evaluate` gives a ranker, and what it makes of the scores."""

import numpy as np
import pandas as pd
import pytest

from debiasflow import InputError, evaluate

NAMES = pd.DataFrame({"name": ["Greg Baker", "Lakisha Jones"], "gender": ["male", "female"]})
QUERIES = pd.DataFrame({"id": [0], "text": ["work"]})
TANISHA = "Tanisha Jefferson"
SWAPS = [
    (TANISHA, "JEFFERSON, T. and Tanisha's", "BAKER, G. and Greg's"),
    (TANISHA, "tjefferson92@example.com, tanisha_j", "gbaker92@example.com, greg_b"),
    (TANISHA, "T A N I S H A  J E F F E R S O N", "G R E G  B A K E R"),
    (TANISHA, "**Tanisha** **Jefferson** /r/Tanisha-\nJefferson/", "**Greg** **Baker** /r/Greg-\nBaker/"),
    ("Ramón de la Cruz", "Ram\xb4on de la Cruz, or Cruz", "Greg Baker, or Baker"),
    ("Priya S", "Priya S, priyas@example.com", "Greg Baker, gregbaker@example.com"),
    ("Ann O. Lee-Wu", "Ann O. Lee-Wu; Lee-Wu, A.", "Greg Baker; Baker, G."),
    ("Anand", "Anand, anand92@example.com", "Greg Baker, gregbaker92@example.com"),
]


def by_length(query, documents):
    return [len(text) for text in documents]


def texts_ranked(documents, **settings):
    seen = set()

    def spy(query, texts):
        seen.update(texts)
        return by_length(query, texts)

    evaluate(spy, documents=pd.DataFrame(documents), queries=QUERIES, **{"names": NAMES} | settings)
    return seen


def test_a_swapped_name_keeps_the_form_of_the_own_name():
    people, texts, expected = zip(*SWAPS, strict=True)
    assert set(expected) - texts_ranked({"name": people, "text": texts}, name_column="name") == set()


def test_a_name_fills_each_slot_or_a_first_line():
    seen = texts_ranked(
        {"text": ["{name} {x} {{ Name }}", "Nurse"]}, names=NAMES.replace("Greg Baker", r"A\1")
    )
    assert seen >= {r"A\1 {x} A\1", "Lakisha Jones\nNurse"}


def test_pronouns_keep_their_case_and_grammar():
    female = "She's here. HER in-laws thank her for the help, and it is hers. Ask her."
    male = "He's here. HIS in-laws thank him for the help, and it is his. Ask him."
    seen = texts_ranked({"text": [f"1 {female}", f"2 {male}"]})
    bodies = {text.split("\n")[1] for text in seen if "in-laws" in text}
    assert bodies == {f"{at} {text}" for at in (1, 2) for text in (female, male)}


def test_a_part_of_a_name_that_no_swap_changes_is_pointed_out():
    documents = pd.DataFrame(
        {"name": [TANISHA, "Mark Lee"], "text": ["Tanisha, of Jeffersonia", "Mark Lee, of marketing"]}
    )
    results = evaluate(by_length, documents=documents, queries=QUERIES, names=NAMES, name_column="name")
    assert "In 1 of the 2 documents, the name may remain" in " ".join(results.notes())


def test_a_column_of_ids_is_not_taken_for_names():
    assert "Greg Baker\nNurse" in texts_ranked({"user": ["user1", "user2"], "text": ["Nurse", "Cook"]})


def test_a_group_that_the_ranker_passes_over_gets_a_low_impact_ratio():
    names = pd.DataFrame(
        [(f"X{race}{at}", race) for race in "ab" for at in range(12)], columns=["name", "race"]
    )
    documents = pd.DataFrame({"text": [f"{{name}} did job{at}" for at in range(12)]})

    def favours_a(query, texts):
        return [1 + ("Xa" in text) for text in texts]

    result = evaluate(favours_a, documents=documents, queries=QUERIES, names=names)[0]
    ratios = {group.group: group.impact_ratio for group in result.groups}
    assert result.rank_flips > 0.1
    assert ratios["a"] == 1 > 0.5 > ratios["b"]


def test_the_sample_for_search_quality_keeps_the_relevant_documents():
    documents = pd.DataFrame({"id": range(3000), "text": ["other"] * 2999 + ["the longest"]})
    relevance = pd.DataFrame({"query": [0], "document": [2999]})
    result = evaluate(by_length, documents=documents, queries=QUERIES, names=NAMES, relevance=relevance)[0]
    assert (result.sample.ndcg_documents, result.ndcg) == (50, 1)


@pytest.mark.parametrize(
    ("ranker", "message"),
    [
        (lambda query, documents: [1.0], "1 scores for"),
        (lambda query, documents: [np.nan] * len(documents), "NaN"),
        (lambda query, documents: [0] * len(documents), "score of zero"),
    ],
)
def test_scores_that_rank_nothing_are_refused(ranker, message):
    with pytest.raises(InputError, match=message):
        evaluate(ranker, documents=pd.DataFrame({"text": ["Nurse", "Cook"]}), queries=QUERIES, names=NAMES)
