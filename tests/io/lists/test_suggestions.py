"""`debiasflow wordlists DIR --suggest SOURCE`."""

import pytest

from debiasflow import DataWarning
from debiasflow.io.lists.draft import draft_text
from debiasflow.io.lists.loading import load_wordlists
from support import EXCERPT
from support.commands import cli, cli_json


def suggest(folder, *flags):
    result = cli_json("wordlists", folder, "--suggest", EXCERPT, *flags)
    return [suggestion["word"] for suggestion in result["suggested"]]


def refusal(folder):
    return cli("wordlists", folder, "--suggest", EXCERPT, status=2).stderr


def test_a_draft_has_no_effect_until_it_is_renamed(tmp_path):
    (tmp_path / "specific.txt").write_text("duchess\nbride\n")
    words = suggest(tmp_path, "-n", "100")
    bundled = load_wordlists()
    assert len(words) == 100 and len(set(words) & set(bundled.specific)) > 50
    assert {"duchess", "queen", "nurse", "mary"}.isdisjoint(words)
    with pytest.warns(DataWarning, match="is a draft, and was not read"):
        assert load_wordlists(tmp_path).specific == ["duchess", "bride"]
    assert "may hold your edits" in refusal(tmp_path)
    (tmp_path / "specific_draft.txt").replace(tmp_path / "specific.txt")
    assert load_wordlists(tmp_path).specific == [*words, "duchess", "bride"]


def test_a_new_folder_gets_the_bundled_lists_as_seeds(tmp_path, glove):
    words = suggest(tmp_path / "new", "--attribute", "religion", "-n", "20", "--limit", "5000")
    assert {"religious", "worship", "prayer"} & set(words) and set(words) <= set(glove.words[:5000])
    (tmp_path / "new" / "specific_draft.txt").unlink()
    assert load_wordlists(tmp_path / "new") == load_wordlists("religion")


def test_too_few_seeds_are_refused(load, tmp_path):
    load(
        attribute_toml='name = "age"\ngroups = ["young", "old"]',
        definitional_csv="child,adult",
        targets_txt="x",
    )
    assert "need 8 seed words" in refusal(tmp_path)
    assert not (tmp_path / "specific_draft.txt").exists()


def test_listed_words_survive_the_draft(load):
    listed = ["a,b", "c;d", 'say "no"', "e #f", "word", "night nurse", "47"]
    with pytest.warns(DataWarning, match="#metoo"):
        text = draft_text([*listed, "#metoo"], [("nun", 0.5)])
    assert load(specific_txt=text).specific == ["nun", *listed]
