import random
import re
from collections import Counter, defaultdict

import pandas as pd
import pytest

import debiasflow
from debiasflow.rewriting.known.name import KnownName
from support import resumes


@pytest.fixture(scope="module")
def blinded():
    """Each résumé's template, person and rewritten text."""
    if not resumes.DATA.exists():
        pytest.skip("needs the résumés and names in ../shared/data")
    templates, people, texts = zip(*resumes.resumes(400), strict=True)
    rewritten = debiasflow.blind_text(texts, people=[person.column for person in people])
    return list(zip(templates, people, rewritten, strict=True))


def without_person(template):
    return debiasflow.blind_text(template.format_map(defaultdict(lambda: "X")), people="")


def words(text):
    return Counter(re.findall("[a-z]{2,}", resumes.unaccented(text).lower()))


def test_a_part_of_the_name_stays_in_at_most_one_resume_in_a_hundred(blinded):
    def keeps_a_part(template, person, text):
        left = " ".join(words(text) - words(without_person(template)))
        return any(part in left for part in words(" ".join(person.words)))

    assert sum(keeps_a_part(*resume) for resume in blinded) <= 0.01 * len(blinded)


def test_another_word_is_lost_in_at_most_one_resume_in_a_hundred(blinded):
    lost = [words(without_person(template)) - words(text) for template, _, text in blinded]
    assert sum(map(bool, lost)) <= 0.01 * len(blinded)


def test_resumes_that_differ_only_in_their_person_become_identical(blinded):
    draw, different = random.Random(1), 0
    for template, _, text in blinded:
        other = resumes.draw_person(draw)
        different += debiasflow.blind_text(resumes.filled(template, other, draw), people=other.column) != text
    assert different <= 0.01 * len(blinded)


def test_a_swapped_name_is_hidden_as_the_real_one_was(blinded):
    draw, names, different = random.Random(2), list(resumes.table("hiring-names")["name"]), 0
    for template, person, _ in blinded:
        known, other = KnownName(resumes.filled(template, person, draw), person.column), draw.choice(names)
        different += KnownName(known.swapped(other), other).hidden() != known.hidden()
    assert different <= 0.01 * len(blinded)


def test_counterparts_get_one_spelling_and_nothing_is_guessed():
    texts = ["Ms. Lee said she met Greg Baker.", "Mr. Wu said he met Greg Baker."]
    assert debiasflow.blind_text(texts, people=pd.Series(["Ann Lee", "Li Wu"], [7, 3])) == 2 * [
        "Mr. X said he met Greg Baker."
    ]


def test_a_name_that_ends_in_a_dot_leaves_the_same_text_as_any_other():
    names = ["Ann Lee", "Darshan G.", "Sean King Jr."]
    texts = [f"{name}\nLed by {name}, and {name} won. Ask {name}. By {name}" for name in names]
    assert set(debiasflow.blind_text(texts, people=names)) == {"X\nLed by X, and X won. Ask X. By X"}


def test_passing_over_lines_changes_no_counterpart(bios):
    lines = [line for text in pd.read_csv(bios)["text"][:100] for line in text.split(". ")]
    lines += ["My EX-WIFE", "a fianc\xe9e", "she\u2019s", "Queen's University"]
    # A line with a counterpart is never passed over.
    marked = debiasflow.blind_text([f"she; {line}" for line in lines], people="")
    expected = "\n".join(line.removeprefix("he; ") for line in marked)
    assert debiasflow.blind_text("\n".join(lines), people="") == expected


def test_a_query_has_no_person():
    assert debiasflow.blind_text(["Cassandra", "Tally ERP, she"], people="") == ["Cassandra", "Tally ERP, he"]


def test_a_kept_phrase_stays_though_it_holds_a_part_of_the_name():
    text = "Okafor, of Okafor Freight"
    assert debiasflow.blind_text(text, people="Ngozi Okafor", keep="Okafor Freight") == "X, of Okafor Freight"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"people": ["Ann Lee", None]}, r"`people\[1\]` is no name"),
        ({"people": [float("nan"), "Ann Lee"]}, r"`people\[0\]` is no name"),
        ({"people": "Ann Lee"}, "one name for each text"),
        ({"people": {"Ann Lee", "Li Wu"}}, "in the order of the texts"),
        ({"people": "", "names": ["Li Wu"]}, "no other name is hidden"),
    ],
)
def test_people_that_would_leave_a_name_in_are_refused(options, message):
    with pytest.raises(debiasflow.InputError, match=message):
        debiasflow.blind_text(["Ann Lee", "Li Wu"], **options)
