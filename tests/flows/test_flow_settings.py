"""Whether the user may have a Prefect API, as told without importing Prefect."""

import sys

import pytest

from debiasflow.flows.supervision.users_settings import may_name_api


@pytest.mark.parametrize(
    ("name", "content", "may"),
    [
        (".env", "export prefect_api_url=http://127.0.0.1:4200/api", True),
        (".env", "PREFECT_PROFILES_PATH=elsewhere.toml", True),
        (".env", "NAME=José", False),
        ("prefect.toml", 'api.url = "http://127.0.0.1:4200/api"', True),
        ("pyproject.toml", '[tool.prefect.api]\nurl = "http://127.0.0.1:4200/api"', True),
        ("pyproject.toml", '[project]\ndependencies = ["prefect"]', False),
        ("profiles.toml", '[profiles.team]\nPREFECT_API_URL = "http://127.0.0.1:4200/api"', True),
        ("profiles.toml", 'active = "ephemeral"', False),
    ],
)
def test_each_file_that_prefect_reads_is_looked_at(tmp_path, monkeypatch, name, content, may):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path))
    monkeypatch.delitem(sys.modules, "prefect", raising=False)
    (tmp_path / name).write_text(content, "latin-1")
    assert may_name_api() == may
    monkeypatch.setenv("PREFECT_API_URL", "http://127.0.0.1:4200/api")
    assert may_name_api()
