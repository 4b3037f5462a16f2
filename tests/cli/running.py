"""Running the command in this process."""

import io

import pandas as pd
from typer.testing import CliRunner

from sklearn_iaa.cli._commands import app


def run(*args):
    return CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)


def labels(*args):
    """Return what ``aggregate`` prints, with ids and labels as text."""
    result = run("aggregate", *args)
    assert result.exit_code == 0, result.stderr
    text = {"item": str, "label": str}
    return pd.read_csv(io.StringIO(result.stdout), dtype=text, keep_default_na=False)
