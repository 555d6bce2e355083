"""Whether the user may have Prefect settings that matter, as told without importing Prefect."""

import sys

import pytest

from debiasflow.flows.supervision import prefect_setup


class PrefectWasAskedError(Exception):
    pass


@pytest.fixture(autouse=True)
def without_prefect(tmp_path, monkeypatch):
    def refuse():
        raise PrefectWasAskedError

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path))
    monkeypatch.delitem(sys.modules, "prefect", raising=False)
    monkeypatch.setattr(prefect_setup, "import_prefect", refuse)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".env", "export prefect_api_url=http://127.0.0.1:4200/api"),
        (".env", "PREFECT_PROFILES_PATH=elsewhere.toml"),
        (".env", "PREFECT_SERVER_API_AUTH_STRING=me:hunter2"),
        ("prefect.toml", 'api.url = "http://127.0.0.1:4200/api"'),
        ("pyproject.toml", '[tool.prefect.api]\nurl = "http://127.0.0.1:4200/api"'),
        ("profiles.toml", '[profiles.team]\nPREFECT_API_URL = "http://127.0.0.1:4200/api"'),
    ],
)
def test_prefect_is_asked_if_a_file_may_name_an_api_or_a_password(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(PrefectWasAskedError):
        prefect_setup.users_settings()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".env", "NAME=José"),
        ("pyproject.toml", '[project]\ndependencies = ["prefect"]'),
        ("profiles.toml", 'active = "ephemeral"'),
    ],
)
def test_prefect_is_not_asked_about_other_files(tmp_path, name, content):
    (tmp_path / name).write_text(content, "latin-1")
    assert prefect_setup.users_settings() is None
