"""Signed entries, with real keys and the real ssh-keygen."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import debiasflow
from debiasflow import DataWarning, InputError, IntegrityError, Store
from support import ROOT
from support.commands import cli
from support.stores import (
    commit_files,
    entry_file,
    flip_byte,
    read_entry,
    rewrite_entry,
    sha256,
    snapshot,
    trail,
    trail_json,
    unpack,
)
from support.web import closed_url

pytestmark = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs OpenSSH's ssh-keygen")


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """Keys for ana, ben and eve, and the file `allowed`, which lists the first two."""
    folder = tmp_path_factory.mktemp("keys")
    for name, kind in (("ana", "ed25519"), ("ben", "ecdsa"), ("eve", "ed25519")):
        subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", "", "-f", folder / name], check=True)
    lines = [f"{name}@example.com {(folder / f'{name}.pub').read_text()}" for name in ("ana", "ben")]
    (folder / "allowed").write_text("".join(lines))
    return folder


@pytest.fixture(autouse=True)
def no_agent(monkeypatch):
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)


def publish(place, key=None):
    return commit_files(place, summary={"method": "hard"}, sign_key=key)


@pytest.fixture
def signed(tmp_path, keys):
    """Entry 1 is unsigned, ana published 2, and ben promoted it in 3."""
    place = tmp_path / "signed"
    publish(place)
    publish(place, keys / "ana")
    promote(place, "production", "--sign-key", keys / "ben", "--by", "ben@example.com")
    return place


def promote(store, alias, *flags):
    return trail(store, "promote", "glove", alias, "--reason", "approved: é", *flags)


def faults(store, allowed):
    return Store(store).verify(allowed_signers=allowed).faults


def rewrite(store, number, /, **changes):
    """Edits an entry and rebuilds the chain, as anyone who can write to the store could."""
    rewrite_entry(store, number, **changes)
    for later in range(number + 1, len(list((store / "log").iterdir())) + 1):
        rewrite_entry(store, later, previous=sha256(entry_file(store, later - 1)))


def strip_signature(store, number):
    summary = read_entry(store, number)["summary"]
    del summary["signature"], summary["by_given"]
    rewrite(store, number, summary=summary)


def test_an_old_store_starts_signing_and_each_command_signs(store, keys):
    flags = ["--sign-key", keys / "ana"]
    for version in (1, 2):
        trail(store, "promote", f"glove@{version}", "production", "--reason", "approved", *flags)
    Store(store, sign_key=keys / "ben").rollback("glove", reason="worse", by="ben@example.com")
    trail(store, "prune", "--keep", 1, "--yes", *flags)
    printed = trail(store, "verify", "--allowed-signers", keys / "allowed")
    assert "signed by ana@example.com: 5 to 6, 8 to 9\n" in printed
    assert "signed by ben@example.com: 7\nEntries that no signature covers: none" in printed
    assert "were not checked" in trail(store, "verify")
    assert "nurse" in Store(store).load("glove@production", allowed_signers=keys / "allowed")
    assert {read_entry(store, number)["format_version"] for number in range(1, 10)} == {1}


def test_signed_entries_that_race_are_each_signed_for_their_place(empty_store, keys):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: publish(empty_store, keys / name), ["ana", "ben"] * 2))
    result = Store(empty_store).verify(allowed_signers=keys / "allowed")
    assert (result.faults, list(result.signers)) == ([], [1, 2, 3, 4])


def test_an_unknown_signer(signed, keys):
    promote(signed, "staging", "--sign-key", keys / "eve")
    result = trail_json(signed, "verify", "--allowed-signers", keys / "allowed", status=1)
    assert result["faults"][0].startswith("unknown signer: log/00000004.json is signed by SHA256:")
    assert result["uncovered"] == [4]


@pytest.mark.parametrize("by", ["Chief Risk Officer", "ben@example.com", "*"])
def test_a_by_that_is_not_the_signer(signed, keys, by):
    promote(signed, "staging", "--sign-key", keys / "ana", "--by", by)
    assert faults(signed, keys / "allowed") == [
        f"wrong signer: log/00000004.json says it is by {by!r}, but ana@example.com signed it"
    ]


@pytest.mark.parametrize(
    "attempt",
    [
        lambda store: promote(store, "staging"),
        lambda store: trail(store, "rollback", "glove@production", "--reason", "worse"),
        lambda store: trail(store, "prune", "--keep", 1, "--yes"),
        lambda store: trail(store, "accept", 3, "--reason", "mine"),
        lambda store: commit_files(store),
        lambda store: commit_files(store, rejection="failed drift"),
    ],
    ids=["promote", "rollback", "prune", "accept", "publish", "reject"],
)
def test_a_signed_store_refuses_an_unsigned_entry_and_stays_as_it_was(signed, attempt):
    (signed / "runs" / "20200101T000000.000000Z-glove-00000000").mkdir()
    (signed / "runs" / "20200101T000000.000000Z-glove-00000000" / "half").touch()
    before = snapshot(signed)
    with pytest.raises(InputError, match="--sign-key FILE"):
        attempt(signed)
    assert snapshot(signed) == before


def test_an_unsigned_run_is_refused_before_its_source_is_fetched(signed):
    with pytest.raises(InputError, match="every new entry must be signed"):
        debiasflow.run(closed_url(), store=signed, name="glove")


def test_an_unsigned_entry_that_loses_a_race_to_the_first_signed_one_is_refused(store, keys, monkeypatch):
    link = os.link

    def overtaken(draft, path):
        if path.parent.name == "log":
            monkeypatch.undo()
            promote(store, "production", "--sign-key", keys / "ana")
        return link(draft, path)

    monkeypatch.setattr(os, "link", overtaken)
    with pytest.raises(InputError, match="every new entry must be signed"):
        promote(store, "staging")
    assert faults(store, keys / "allowed") == []


@pytest.fixture
def spoilt(store, keys):
    """Entry 5 is signed. Entry 6, which put glove@3 into production, is not."""
    for alias in ("staging", "production"):
        promote(store, alias, "--sign-key", keys / "ana")
    strip_signature(store, 6)
    return store


@pytest.fixture
def accepted(spoilt, keys):
    trail(spoilt, "accept", 6, "--reason", "it was me", "--sign-key", keys / "ben")
    return spoilt


def test_an_unsigned_entry_after_a_signed_one_is_a_fault(spoilt, keys):
    assert faults(spoilt, keys / "allowed") == ["unsigned: log/00000006.json comes after a signed entry"]
    assert "debiasflow accept" in trail(spoilt, "verify", "--allowed-signers", keys / "allowed", status=1)
    with pytest.raises(IntegrityError, match="unsigned: log/00000006"):
        Store(spoilt).load("glove", allowed_signers=keys / "allowed")


def test_verify_passes_an_accepted_entry_and_says_who_accepted_it(accepted, keys):
    result = Store(accepted).verify(allowed_signers=keys / "allowed")
    assert (result.faults, result.accepted) == ([], {6: "ben@example.com"})
    assert result.notes[0].endswith("ben@example.com accepted it in entry 7: it was me")


def test_history_shows_an_acceptance(accepted, keys):
    lines = trail(accepted, "history", "--all", "--allowed-signers", keys / "allowed").splitlines()
    assert re.search("promote .* accepted by ben@example.com; claimed", lines[-2])
    assert re.search("accept entry 6 .* proven: ben@example.com +it was me", lines[-1])


def test_load_warns_of_an_accepted_entry_about_its_version(accepted, keys):
    with pytest.warns(DataWarning, match="ben@example.com accepted it"):
        loaded = Store(accepted).load("glove@production", allowed_signers=keys / "allowed")
    assert loaded.provenance.ref == "glove@3"


def audited(store, keys, folder):
    Store(store).evidence("glove", folder / "evidence.zip")
    shutil.unpack_archive(folder / "evidence.zip", folder / "bundle")
    settings = os.environ | {"ALLOWED": str(keys / "allowed")}
    return subprocess.run(
        ["sh", "check.sh"], cwd=folder / "bundle", env=settings, capture_output=True, text=True
    )


def test_the_evidence_honours_and_shows_an_acceptance(accepted, keys, tmp_path):
    done = audited(accepted, keys, tmp_path)
    assert done.returncode == 0, done
    assert "signed by ben@example.com. It accepts log/00000006.json" in done.stdout


@pytest.mark.parametrize(("signer", "number"), [("eve", 6), ("ben", 5)], ids=["a stranger", "another entry"])
def test_only_an_allowed_signer_s_acceptance_of_that_entry_counts(spoilt, keys, tmp_path, signer, number):
    Store(spoilt, sign_key=keys / signer).accept(number, reason="it was me")
    assert faults(spoilt, keys / "allowed")[0].startswith("unsigned: log/00000006.json")
    assert "FAILED: log/00000006.json" in audited(spoilt, keys, tmp_path).stdout


def test_an_entry_that_was_signed_with_the_wrong_key_can_be_accepted(store, keys, tmp_path):
    promote(store, "staging", "--sign-key", keys / "eve")
    Store(store, sign_key=keys / "ana").accept(5, reason="my other key")
    assert faults(store, keys / "allowed") == []
    assert audited(store, keys, tmp_path).returncode == 0


@pytest.mark.parametrize("number", [1, 4], ids=["before the first signature", "after the newest entry"])
def test_an_entry_that_cannot_be_accepted(signed, keys, number):
    with pytest.raises(InputError, match=f"has no entry {number} since it was first signed"):
        Store(signed, sign_key=keys / "ana").accept(number, reason="mine")


def test_an_unsigned_entry_of_an_earlier_release_can_be_accepted(third_release, keys, tmp_path):
    store = shutil.copytree(third_release / "signed", tmp_path / "signed")
    allowed = tmp_path / "allowed"
    allowed.write_text((third_release / "allowed").read_text() + (keys / "allowed").read_text())
    assert len(faults(store, allowed)) == 1
    Store(store, sign_key=keys / "ben").accept(2, reason="it was me")
    assert faults(store, allowed) == []


@pytest.mark.parametrize(("number", "bad"), [(1, [2, 3]), (2, [2, 3]), (3, [3])])
def test_a_rewritten_and_rechained_log(signed, keys, number, bad):
    rewrite(signed, number, reason="edited")
    assert Store(signed).verify().ok
    assert faults(signed, keys / "allowed") == [f"bad signature: log/{later:08d}.json" for later in bad]


def test_a_log_stripped_of_its_signatures(signed, keys):
    for number in (2, 3):
        strip_signature(signed, number)
    result = Store(signed).verify(allowed_signers=keys / "allowed")
    assert (result.faults, result.uncovered) == (["unsigned: the log has no signed entry"], [1, 2, 3])


def sign_by_hand(store, number, key, namespace="debiasflow"):
    """As the format's page describes a signature."""
    lines = entry_file(store, number).read_text().splitlines(keepends=True)
    message = "".join(line for line in lines if not re.match(' *"(signature|checksum)"', line))
    command = ["ssh-keygen", "-q", "-Y", "sign", "-f", key, "-n", namespace]
    armoured = subprocess.run(command, input=message, capture_output=True, text=True, check=True).stdout
    set_signature(store, number, "".join(armoured.splitlines()[1:-1]))


def set_signature(store, number, line):
    rewrite(store, number, summary=read_entry(store, number)["summary"] | {"signature": line})


@pytest.mark.parametrize("line", ["", 1, "AAAA", "é\n\ud800"], ids=ascii)
def test_a_malformed_signature_is_a_fault(signed, keys, line):
    set_signature(signed, 3, line)
    assert faults(signed, keys / "allowed") == ["bad signature: log/00000003.json"]


@pytest.mark.parametrize(
    "change", [{"time": ""}, {"time": None}, {"time": "9" * 99}, {"by": "\0"}], ids=ascii
)
def test_a_malformed_time_or_name_is_a_fault(signed, keys, change):
    rewrite(signed, 3, **change)
    assert faults(signed, keys / "allowed") == ["bad signature: log/00000003.json"]


@pytest.mark.parametrize(("namespace", "is_valid"), [("debiasflow", True), ("git", False)])
def test_a_signature_counts_only_in_our_namespace(signed, keys, namespace, is_valid):
    sign_by_hand(signed, 3, keys / "ben", namespace)
    assert Store(signed).verify(allowed_signers=keys / "allowed").ok == is_valid


@pytest.mark.parametrize("zone", ["UTC0", "CET-1CEST,M3.5.0,M10.5.0/3", "PST8PDT,M3.2.0,M11.1.0", "NPT-5:45"])
@pytest.mark.parametrize("limit", ["202607011200Z", "202607011200"])
def test_a_keys_dates_mean_the_same_in_every_time_zone(tmp_path, keys, monkeypatch, zone, limit):
    (tmp_path / "allowed").write_text(f'ana valid-before="{limit}" {(keys / "ana.pub").read_text()}')
    for number, moment in enumerate(["2026-07-01T11:30:00Z", "2026-07-01T12:30:00Z"], 1):
        publish(tmp_path / "store", keys / "ana")
        rewrite(tmp_path / "store", number, time=moment)
        sign_by_hand(tmp_path / "store", number, keys / "ana")
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", zone)
            time.tzset()
            [fault] = faults(tmp_path / "store", tmp_path / "allowed")
    finally:
        time.tzset()
    assert fault.startswith("unknown signer: log/00000002.json")


def test_history_tells_proven_from_claimed(signed, keys):
    promote(signed, "staging", "--sign-key", keys / "eve", "--by", "ben@example.com")
    flags = ["--all", "--allowed-signers", keys / "allowed"]
    lines = trail(signed, "history", *flags).splitlines()[2:]
    assert [re.search("proven|claimed", line)[0] for line in lines] == [
        "claimed",
        "proven",
        "proven",
        "claimed",
    ]
    assert "claimed: ben@example.com (signature not accepted)" in lines[3]
    assert "proven" not in trail(signed, "history", "--all")
    frame = Store(signed).history(allowed_signers=keys / "allowed")
    assert (frame["signed"].tolist(), frame["signer"].iloc[1]) == ([False, True], "ana@example.com")


def test_a_key_that_cannot_sign_changes_nothing(signed, keys, tmp_path):
    (tmp_path / "notes").write_text("no key")
    shutil.copy(keys / "ana.pub", tmp_path)
    (signed / "runs" / "20200101T000000.000000Z-glove-00000000").mkdir()
    before, secret = snapshot(signed), (keys / "ana").read_text()
    for key in ("", tmp_path / "absent", tmp_path / "notes", tmp_path / "ana.pub", secret):
        with pytest.raises(InputError, match="key"):
            debiasflow.run(closed_url(), store=signed, name="glove", sign_key=key)
        with pytest.raises(InputError, match="key"):
            trail(signed, "prune", "--keep", 1, "--yes", "--sign-key", key)
        with pytest.raises(InputError, match="key") as refusal:
            promote(signed, "staging", "--sign-key", key)
        assert secret.splitlines()[1] not in str(refusal.value)
    assert snapshot(signed) == before


def test_without_ssh_keygen_only_signatures_are_refused(signed, keys, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert Store(signed).verify().ok
    with pytest.raises(InputError, match="Install the OpenSSH client"):
        faults(signed, keys / "allowed")


def test_allowed_signers_as_people_save_them(signed, keys, tmp_path):
    file, text = tmp_path / "allowed", (keys / "allowed").read_text()
    file.write_bytes(f"\ufeff# the team\n\n{text}".replace("\n", "\r\n").encode())
    assert faults(signed, file) == []
    for content, message in (
        ("", "lists no signer"),
        ((keys / "ana.pub").read_text(), "line 1: not an allowed"),
    ):
        file.write_text(content)
        with pytest.raises(InputError, match=message):
            faults(signed, file)


def test_the_store_and_key_come_from_the_config_file(signed, keys, tmp_path):
    (tmp_path / "config.toml").write_text(f"store = 'signed'\nsign_key = '{keys / 'ana'}'\n")
    flags = ["--reason", "approved", "--config", str(tmp_path / "config.toml")]
    cli("promote", "glove", "a", *flags)
    cli("promote", "glove", "b", *flags, "--sign-key", keys / "ben")
    signers = Store(signed).verify(allowed_signers=keys / "allowed").signers
    assert (signers[4], signers[5]) == ("ana@example.com", "ben@example.com")


def test_a_store_that_was_signed_earlier_still_verifies(tmp_path):
    """The archive is the `signed` fixture's store with its allowed signers. Never make it again."""
    unpack("signed", tmp_path)
    result = Store(tmp_path / "signed").verify(allowed_signers=tmp_path / "allowed")
    assert (result.faults, result.signers) == ([], {2: "ana@example.com", 3: "ben@example.com"})
    assert Store(tmp_path / "signed").history()["version"].tolist() == [1, 2]


@pytest.mark.skipif(not shutil.which("ssh-agent"), reason="needs ssh-agent")
def test_a_key_that_an_agent_holds(keys, tmp_path, monkeypatch):
    public = shutil.copy(keys / "ana.pub", tmp_path)
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        monkeypatch.setenv("SSH_AUTH_SOCK", socket := f"{folder}/agent")
        with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.PIPE) as agent:
            try:
                agent.stdout.readline()  # printed once it listens
                subprocess.run(["ssh-add", "-q", keys / "ana"], check=True)
                publish(tmp_path / "store", public)
            finally:
                agent.terminate()
    assert Store(tmp_path / "store").verify(allowed_signers=keys / "allowed").signers == {
        1: "ana@example.com"
    }


def append_a_key(store):
    file = store / "log" / "00000003.json"
    file.write_bytes(file.read_bytes().replace(b'"\n}', b'", "by": "someone else"\n}'))


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="needs sha256sum and a shell")
@pytest.mark.parametrize(
    "edit",
    [
        None,
        lambda store: rewrite(store, 1, reason="edited"),
        lambda store: flip_byte(store / "log" / "00000001.json"),
        lambda store: flip_byte(max((store / "runs").iterdir()) / "manifest.json"),
        lambda store: flip_byte(max((store / "runs").iterdir()) / "embeddings.parquet"),
        append_a_key,
    ],
)
def test_the_manuals_check_without_debiasflow(signed, keys, edit):
    page = (ROOT / "docs" / "store-format.md").read_text("utf-8")
    [script] = re.findall(r"```sh\n(set -e.*?)```", page, re.DOTALL)
    if edit:
        edit(signed)
    settings = {"ENTRY": "log/00000003.json", "ALLOWED": str(keys / "allowed"), "SIGNER": "ben@example.com"}
    done = subprocess.run(["sh", "-c", script], cwd=signed, env=os.environ | settings, capture_output=True)
    assert (done.returncode == 0) == (edit is None), done
