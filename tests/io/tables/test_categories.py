"""One category in two spellings, and categories that only look alike."""

import re

import pyarrow as pa
import pytest

from debiasflow import DataWarning, InputError
from debiasflow.io.tables.categories import categories


def read(role, common, rare=""):
    """Each of the common values is in 100 rows, and each rare one in one. Gives what each is read as."""
    common, rare = common.split("|"), rare.split("|") if rare else []
    codes, names = categories(pa.chunked_array([common + rare + common * 99]), role, "column", "table")
    return "|".join([*names, ""][code] for code in codes[: len(common + rare)])


@pytest.mark.parametrize(
    ("role", "common", "rare", "expected"),
    [
        ("label", "1|0|1.0|0.0|-1", "01|1,0|+1|-1.00", "1|0|1|0|-1|1|1|1|-1"),
        ("label", "true|false|1|0", "TRUE|Yes|n|F|1.0", "true|false|true|false|true|true|false|false|true"),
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
        ("label", "positive|negative|pos|neg", "", "positive|negative|positive|negative"),
        ("label", "nurse|surgeon|NA|None", "null|N/A|#N/A|<NA>|nan|?|-|\\N|n.a.", "nurse|surgeon" + "|" * 11),
        ("label", "nurse|surgeon", "label", "nurse|surgeon|"),
        ("group", "female|male|F|M|x", "Woman|\uff46", "female|male|female|male|x|female|female"),
        ("group", "F|M|NA|none|unknown", "Prefer not to say", "F|M||||"),
        ("group", "18-24|25-34", "18 \u2013 24", "18-24|25-34|18-24"),
        ("group", "female|male", "nonbinary", "female|male|nonbinary"),
        ("group", "NA|EU|APAC", "N/A", "NA|EU|APAC|"),
        ("group", "Christian|Muslim|None", "", "Christian|Muslim|None"),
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
    ("role", "common", "rare", "named"),
    [
        ("label", "nurse|surgeon", "nruse", "'nruse' (1) and 'nurse' (100)"),
        ("label", "nurse|surgeon", "N", "'N' (1) and 'nurse'"),
        ("label", "nurse|surgeon|nurses", "", "'nurse' (100) and 'nurses'"),
        ("label", "médecin|juge|medecin", "", "'medecin' (100) and 'médecin'"),
        ("label", "nurse|surgeon|0|1", "", "'1' (100) and 'nurse'"),
        ("label", "3.1|3.10", "", "'3.1' (100) and '3.10'"),
        ("label", "nurse|surgeon|N|S", "", "'S' (100) and 'surgeon'"),
        ("group", "female|male", "2", "'2' (1) and 'female'"),
        ("group", "White|Black|W", "", "'W' (100) and 'White'"),
    ],
)
def test_a_doubt_is_refused_by_name(role, common, rare, named):
    with pytest.raises(InputError, match=re.escape(named)):
        read(role, common, rare)


def test_a_text_in_the_wrong_column_is_not_quoted():
    with pytest.warns(DataWarning, match="the label of 69 characters. Those rows are left out"):
        read("label", "a|b", "Secret " * 10)
