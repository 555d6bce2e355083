"""One category in two spellings, and categories that only look alike."""

import re
from collections import Counter

import pandas as pd
import pytest

import debiasflow
from debiasflow import DataWarning, InputError

pytestmark = pytest.mark.filterwarnings("error::debiasflow.DataWarning")
COPIES = 42


@pytest.fixture
def read(glove):
    def read(role, common, rare=""):
        """How many rows each category has, where a common value is in many rows and a rare one in one."""
        common, rare = common.split("|"), rare.split("|") if rare else []
        table = pd.DataFrame({role: common + rare + common * (COPIES - 1)})
        table["text"] = [f"nurse {at}" for at in table.index]
        if role == "group":
            table["label"] = table.groupby("group").cumcount() % 2
        sizes = Counter()
        for rate in debiasflow.evaluate(glove, table)[0].rates:
            sizes[getattr(rate, role)] += rate.count
        return sizes

    return read


def sizes_of(common, rare=""):
    sizes = Counter(common.split("|") * COPIES + rare.split("|"))
    del sizes[""]
    return sizes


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
def test_what_a_value_is_read_as_is_said(read, role, common, rare, expected):
    *readings, rare_readings = expected.split("|", common.count("|") + 1)
    with pytest.warns(DataWarning) as raised:
        assert read(role, common, rare) == sizes_of("|".join(readings), rare_readings)
    assert "is read as" in str(raised[0].message)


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
def test_different_categories_stay_apart_in_silence(read, values):
    assert read("label", values) == sizes_of(values)


@pytest.mark.parametrize(
    "values", ["T|F|N", "nat|lib|lab", "Y|N|F", "F|M|W", "nil|low|high", "NA|SA|EU", "Christian|Muslim|None"]
)
def test_groups_that_look_like_truths_or_missing_values_stay(read, values):
    assert read("group", values) == sizes_of(values)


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
def test_a_doubt_is_refused_by_name(read, role, common, named):
    with pytest.raises(InputError, match=re.escape(named)):
        read(role, common)


@pytest.mark.parametrize(
    ("role", "common", "rare"),
    [("label", "nurse|surgeon", "nruse"), ("label", "nurse|surgeon", "N"), ("group", "female|male", "2")],
)
def test_a_rare_spelling_is_named_by_its_row(read, role, common, rare):
    with pytest.raises(InputError, match=r"the value in data row 3 and '(nurse|female)'") as refusal:
        read(role, common, rare)
    assert repr(rare) not in str(refusal.value)


def test_a_stray_label_is_left_out_and_not_quoted(read):
    with pytest.warns(DataWarning) as raised:
        assert read("label", "a|b", "Secret") == sizes_of("a|b")
    assert "the value in data row 3 is read as no label" in str(raised[0].message)


def test_a_message_s_row_counts_the_rows_without_a_label(read):
    with pytest.raises(InputError, match="the value in data row 4 and 'nurse'"):
        read("label", "nurse||surgeon", "nruse")
