import pytest

pytest.register_assert_rewrite("tests.report.consistency")


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
