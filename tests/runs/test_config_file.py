"""The config file as people write it, and its page in the manual."""

import re

import pytest

import debiasflow
from debiasflow import InputError, RunSpec
from support import ROOT
from support.commands import cli

PAGE = ROOT / "docs" / "configuration.md"
PLAIN = 'method = "soft"\nseed = 3\n[gate]\nmax_drift = 0.25\n'
SEVERAL = """seed = 1
[gate]
max_drift = 0.5

[[embeddings]]
source = "glove.6B.50d"
seed = 2

[[embeddings]]
source = "glove.6B.100d"
seed = 3
[embeddings.gate]
min_list_coverage = 0.25
"""


@pytest.fixture
def file(tmp_path):
    def write(content):
        (tmp_path / "c.toml").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "c.toml"

    return write


@pytest.fixture
def planned(monkeypatch):
    """Like `debiasflow.run`, but it returns the spec of each run in place of its outcome."""
    monkeypatch.setattr("debiasflow.api.running.launch", lambda spec: spec)
    return lambda config, **flags: debiasflow.run(config=config, **flags)


def faults(path, **flags):
    with pytest.raises(InputError) as caught:
        debiasflow.run(config=path, **flags)
    return str(caught.value).replace(str(path), "FILE").splitlines()


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        "# mine\n\n" + PLAIN.replace("\n", "  # why\n\n\t"),
        'Method = "soft"\nSEED = "3"\n[Gate]\nMax-Drift = 0.25',
        'method = "soft"\nseed = 3\ngate = { max_drift = 0.25 }',
    ],
)
def test_settings_read_the_same_however_saved(planned, file, content):
    assert planned(file(content)) == RunSpec(method="soft", seed=3, gate={"max_drift": 0.25})


def test_flags_override_the_file(planned, file):
    config = planned(file(PLAIN), method="hard", name=None)
    assert (config.method, config.seed, config.embedding_name) == ("hard", 3, "glove.6B.50d")


def test_all_faults_come_together_with_their_keys(file):
    messages = faults(file('sede = 1\n[direction]\npair = ["a"]\n[gate]\nMax-Drift = nan\n'))
    keys = sorted(message.split(": ")[1] for message in messages)
    assert keys == ["direction.pair", "gate.max_drift", "sede"]


def test_a_fault_names_its_embedding(file):
    (fault,) = faults(file(SEVERAL.replace("seed = 3", "seed = -3")))
    assert fault.startswith("FILE, embedding 2: seed: ")


def test_a_flags_fault_is_not_blamed_on_the_file(file):
    assert faults(file(PLAIN), method="")[0].startswith("method: ")


def test_an_unknown_method_is_refused_before_any_work(file):
    assert "The methods are " in cli("run", "--config", file('method = "Hard"'), status=2).stderr


def test_embeddings_inherit_and_override(planned, file):
    first, second = planned(file(SEVERAL))
    assert (first.seed, first.gate.min_list_coverage) == (2, 0.5)
    assert (second.seed, second.gate.min_list_coverage, second.gate.max_drift) == (3, 0.25, 0.5)
    assert planned(file(SEVERAL), name="glove.6B.100d") == second


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ("force = true", {}, "no such key"),
        ("[gate]\nmax_drift = 0.1\nmax-drift = 9", {}, "twice"),
        ('store = "C:\\Users\\me"', {}, "single quotes"),
        ("seed = " + "9" * 5000, {}, "not valid TOML"),
        ('wordlists = ""', {}, "FILE: wordlists"),
        (PLAIN.encode("utf-16"), {}, "Save the file as UTF-8"),
        ('\nname = "café"'.encode("cp1252"), {}, "line 2: not UTF-8"),
        ("[embeddings]", {}, "[[embeddings]]"),
        ("[[embeddings]]\n[[embeddings]]", {}, "two embeddings are called"),
        (SEVERAL, {"source": "a.txt"}, "can't take a SOURCE"),
        (SEVERAL, {"name": "other"}, "has no embedding 'other'"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals(file, content, flags, cause):
    assert cause in "\n".join(faults(file(content), **flags))


def test_check_says_what_to_do_with_several_embeddings(file):
    assert "`check` needs a file of one" in cli("check", "v.txt", "--config", file(SEVERAL), status=2).stderr


def test_a_fault_never_quotes_the_value(file):
    assert "secret" not in faults(file('webhook = "ftp://user:secret@127.0.0.1/"'))[0]


@pytest.mark.parametrize(
    ("key", "value", "is_path"),
    [
        ("source", "vectors.txt", True),
        ("store", "glove.6B.50d", True),
        ("wordlists", "lists", True),
        ("analogies", "questions.txt", True),
        ("source", "glove.6B.50d", False),
        ("source", "mine@production", False),
        ("store", "s3://bucket/prefix", False),
        ("wordlists", "religion", False),
    ],
)
def test_paths_start_from_the_files_folder(planned, file, tmp_path, key, value, is_path):
    config = planned(file(f'{key} = "{value}"'))
    expected = str(tmp_path / value) if is_path else value
    assert getattr(config, key) == ((expected,) if key == "wordlists" else expected)


@pytest.mark.parametrize("table", [RunSpec(), RunSpec().direction, RunSpec().gate])
def test_the_manual_has_every_key_with_its_default(table):
    page = PAGE.read_text(encoding="utf-8")
    for key, field in type(table).model_fields.items():
        if key in ("force", "ranker", "model", "unattended", "origin"):  # the file can't have them
            continue
        if isinstance(field.default, int | float) and not isinstance(field.default, bool):
            assert float(re.search(rf"`{key}` (?:\| |= )`?([\d.e-]+)", page)[1]) == field.default
        else:
            assert f"`{key}`" in page or f"`[{key}]`" in page


@pytest.fixture(scope="module")
def published(tmp_path_factory, pipeline):
    folder = tmp_path_factory.mktemp("project")
    pipeline(folder / "versions", name="mine.v2", method="hard")
    return folder


@pytest.mark.slow
def test_a_bare_version_name_is_a_source(published, tmp_path):
    (published / "again.toml").write_text('source = "mine.v2"\nstore = "versions"')
    (tmp_path / "mine.v2").write_text("a file of that name where the command happens to run")
    printed = cli("audit", "--config", published / "again.toml", cwd=tmp_path)
    assert "mine.v2@1 is already debiased" in printed.stderr


@pytest.mark.slow
def test_a_file_beside_the_config_outranks_a_version_of_its_name(planned, published, file, tmp_path):
    (tmp_path / "mine.v2").touch()
    config = file(f"source = 'mine.v2'\nstore = '{published / 'versions'}'")
    assert planned(config).source == str(tmp_path / "mine.v2")


def test_an_embedding_can_take_an_earlier_one_as_its_source(planned, file):
    config = file('[[embeddings]]\nname = "first"\n[[embeddings]]\nsource = "first"\nname = "second"')
    assert planned(config)[1].source == "first@latest"


def test_a_flag_for_a_column_joins_the_files_data(planned, file, tmp_path):
    data = planned(file('data = "texts.csv"'), person_column="who").data
    assert (data.file, data.person_column) == (str(tmp_path / "texts.csv"), "who")


def test_a_spec_shows_no_secret():
    spec = RunSpec(source="https://me:hunter2@127.0.0.1/a.txt", webhook="https://127.0.0.1/hunter2")
    assert "hunter2" not in f"{spec} {spec!r} {spec.model_dump_json()}"


def test_the_manuals_examples_load(planned, file):
    examples = re.findall(r"```toml\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    one, several = (planned(file(example)) for example in examples)
    assert (one.name, len(several)) == ("minilm", 2)
