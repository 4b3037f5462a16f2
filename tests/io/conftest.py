import json

import pandas as pd
import pytest


@pytest.fixture
def save(tmp_path):
    """Write text, bytes, a frame or JSON, and return the path."""

    def save(content, name="votes.csv"):
        path = tmp_path / name
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        elif name.endswith(".jsonl") and isinstance(content, list):
            content = "\n".join(map(json.dumps, content))
        elif isinstance(content, list | dict):
            content = json.dumps(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
