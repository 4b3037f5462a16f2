"""``inspect`` shows a file's columns and its readings, and writes nothing."""

import json
import os
from pathlib import Path

from .running import run


def test_columns_and_the_one_reading():
    Path("v.csv").write_text("id,a,b,note\n1,x,x,\n2,y,x,\x1b[2J\n3,y,y,\n")
    result = run("inspect", "v.csv")
    assert (result.exit_code, os.listdir()) == (0, ["v.csv"])
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert lines[0] == "v.csv: 3 rows, 4 columns"
    assert lines[2] == "a 3 filled 2 different 'x', 'y'"
    assert lines[-1] == "--annotators a,b # 6 votes, 3 items, 2 annotators, 2 classes"
    assert "\x1b" not in result.stdout


def test_nested_records_and_several_readings():
    votes = [[{"rater": who, "tone": i % 2, "wit": i % 3} for who in "ab"] for i in range(12)]
    Path("v.json").write_text(json.dumps([{"id": i, "votes": v} for i, v in enumerate(votes)]))
    said = run("inspect", "v.json").stdout
    assert "v.json, records 'votes': 24 rows, 3 columns" in said
    assert "--label wit    # 24 votes, 12 items, 2 annotators, 3 classes" in said
    assert said.split("\n\n")[1] == run("aggregate", "v.json").stderr.removeprefix("Error: ")
