"""One category in two spellings, and categories that only look alike."""

import re

import pyarrow as pa
import pytest

from debiasflow import DataWarning, InputError
from debiasflow.io.tables.categories import categories

pytestmark = pytest.mark.filterwarnings("error::debiasflow.DataWarning")


def read(role, common, rare=""):
    """Each of the common values is in 100 rows, and each rare one in one. Gives what each is read as."""
    common, rare = common.split("|"), rare.split("|") if rare else []
    codes, names = categories(pa.chunked_array([common + rare + common * 99]), role, "column", "table")
    return "|".join([*names, ""][code] for code in codes[: len(common + rare)])


@pytest.mark.parametrize(
    ("role", "common", "rare", "expected"),
    [
        ("label", "1|0|1.0|0.0|-1", "01|1,0|+1|-1.00", "1|0|1|0|-1|1|1|1|-1"),
        (
            "label",
            "nurse|surgeon",
            "nurse.|'Nurse'|[surgeon]|nurse\u200b",
            "nurse|surgeon|nurse|nurse|surgeon|nurse",
        ),
        (
            "label",
            "yoga teacher|DJ|yoga_teacher",
            "Yoga-Teacher|D.J.",
            "yoga teacher|DJ|yoga teacher|yoga teacher|DJ",
        ),
        ("label", "nurse|surgeon|NA|None", "null|N/A|#N/A|<NA>|nan|?|-|\\N|n.a.", "nurse|surgeon" + "|" * 11),
        ("label", "nurse|surgeon", "label", "nurse|surgeon|"),
        ("group", "F|M|x", "f|\uff46", "F|M|x|F|F"),
        ("group", "F|M|NA|none|unknown", "Prefer not to say", "F|M||||"),
        ("group", "18-24|25-34", "18 \u2013 24", "18-24|25-34|18-24"),
        ("group", "NA|EU|APAC", "N/A", "NA|EU|APAC|"),
    ],
)
def test_what_a_value_is_read_as_is_said(role, common, rare, expected):
    with pytest.warns(DataWarning):
        assert read(role, common, rare) == expected


@pytest.mark.parametrize(
    "values",
    [
        "C|C++|C#|Cobol|R|Java|JavaScript",
        "A|A+|A-|A*|F|M",
        "+|-|0",
        "*|**|:)|:(",
        "1|-1|1.5|15|1-5|.5|5|10",
        "1|2|3|4+|other",
        "racism|sexism|none|unknown",
        "<=50K|>50K",
        "nurse|nurse practitioner|Austria|Australia",
    ],
)
def test_different_categories_stay_apart_in_silence(values):
    assert read("label", values) == values


@pytest.mark.parametrize(
    "values", ["T|F|N", "nat|lib|lab", "Y|N|F", "F|M|W", "nil|low|high", "NA|SA|EU", "Christian|Muslim|None"]
)
def test_groups_that_look_like_truths_or_missing_values_stay(values):
    assert read("group", values) == values


@pytest.mark.parametrize(
    ("role", "common", "named"),
    [
        ("label", "nurse|surgeon|nurses", "'nurse' and 'nurses'"),
        ("label", "médecin|juge|medecin", "'medecin' and 'médecin'"),
        ("label", "nurse|surgeon|0|1", "'0' and 'nurse'"),
        ("label", "3.1|3.10", "'3.1' and '3.10'"),
        ("label", "nurse|surgeon|N|S", "'S' and 'surgeon'"),
        ("label", "positive|negative|pos|neg", "'pos' and 'positive'"),
        ("label", "true|false|1", "'1' and 'true'"),
        ("group", "female|male|F", "'F' and 'female'"),
        ("group", "female|male|woman", "'female' and 'woman'"),
        ("group", "White|Black|W", "'W' and 'White'"),
    ],
)
def test_a_doubt_is_refused_by_name(role, common, named):
    with pytest.raises(InputError, match=re.escape(named)):
        read(role, common)


@pytest.mark.parametrize(
    ("role", "common", "rare"),
    [("label", "nurse|surgeon", "nruse"), ("label", "nurse|surgeon", "N"), ("group", "female|male", "2")],
)
def test_a_rare_spelling_is_named_by_its_row(role, common, rare):
    with pytest.raises(InputError, match=r"the value in data row 3 and '(nurse|female)'") as refusal:
        read(role, common, rare)
    assert repr(rare) not in str(refusal.value)


def test_a_stray_label_is_left_out_and_not_quoted():
    with pytest.warns(DataWarning, match="the value in data row 3 is read as no label"):
        assert read("label", "a|b", "Secret") == "a|b|"
