"""`debiasflow wordlists DIR --suggest SOURCE`."""

import json

import pytest

from debiasflow import DataWarning
from support import EXCERPT, ROOT
from support.commands import cli, cli_json


def suggest(folder, *flags):
    result = cli_json("wordlists", folder, "--suggest", EXCERPT, *flags)
    return [suggestion["word"] for suggestion in result["suggested"]]


def refusal(folder):
    return cli("wordlists", folder, "--suggest", EXCERPT, status=2).stderr


def test_suggestions_are_gendered_words_that_no_list_has(save):
    words = suggest(save(specific_txt="duchess\nbride\n"), "-n", "100")
    bundled = (ROOT / "wordlists" / "gender_specific.txt").read_text(encoding="utf-8").split()
    assert len(words) == 100 and len(set(words) & set(bundled)) > 50
    assert {"duchess", "queen", "nurse", "mary"}.isdisjoint(words)


def test_a_draft_has_no_effect_until_it_is_renamed(save, treatments):
    folder = save(specific_txt="duchess\nbride\n")
    words = [*suggest(folder, "-n", "1"), "duchess"]
    with pytest.warns(DataWarning, match="specific_draft.txt .* was not read"):
        assert treatments(folder, words) == ["neutralized", "kept"]
    (folder / "specific_draft.txt").replace(folder / "specific.txt")
    assert treatments(folder, words) == ["kept", "kept"]


def test_a_draft_is_never_replaced(save):
    assert "may hold your edits" in refusal(save(specific_draft_txt="nun"))


def test_a_new_folder_gets_the_bundled_lists_as_seeds(tmp_path, glove):
    words = suggest(tmp_path / "new", "--attribute", "religion", "-n", "20", "--limit", "5000")
    assert {"religious", "worship", "prayer"} & set(words) and set(words) <= set(glove.words[:5000])
    for file in (ROOT / "wordlists" / "religion").iterdir():
        assert (tmp_path / "new" / file.name).read_bytes() == file.read_bytes()


def test_too_few_seeds_are_refused(save):
    folder = save(
        attribute_toml='name = "age"\ngroups = ["young", "old"]',
        definitional_csv="child,adult",
        targets_txt="x",
    )
    assert "need 8 seed words" in refusal(folder)
    assert not (folder / "specific_draft.txt").exists()


def test_listed_words_survive_the_draft(save, treatments):
    listed = ["a,b", "c;d", 'say "no"', "e #f", "word", "night nurse", "47"]
    folder = save(specific_json=json.dumps([*listed, "#metoo"]))
    assert "#metoo" in cli("wordlists", folder, "--suggest", EXCERPT, "-n", "1").stderr
    (folder / "specific.json").unlink()
    (folder / "specific_draft.txt").replace(folder / "specific.txt")
    assert set(treatments(folder, listed)) == {"kept"}
