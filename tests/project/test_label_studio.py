"""Tasks for Label Studio, and their way back."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from sklearn_iaa import Project

from .projects import gold_of, panel, sample_of

NAMES = {"bug": "$5", "feature": "$10-50", "question": "a\x1bb"}


@pytest.mark.parametrize("export", ["csv", "min.json", "full.json"])
def test_tasks_come_back_as_gold_whatever_the_classes_are(export):
    votes, truth = panel(80)
    project = Project(votes.replace(NAMES).rename(columns={"text": "the $text"}))
    (sheet := project.review(30, random=True)).save("tasks.json")
    tasks, view = (
        json.loads(Path("tasks.json").read_text()),
        ElementTree.fromstring(sheet.label_studio_interface),
    )
    # Label Studio replaces each of these by a field of the task.
    used = re.findall(r"\$([\w\[\].{}]+)", " ".join(part.get("value", "") for part in view.iter()))
    assert [tasks[0]["data"][field] for field in used] == sheet.to_frame().iloc[0, :2].tolist()
    (question,) = view.iter("Choices")
    exported = [choice.get("alias", choice.get("value")) for choice in question]
    answer = truth.replace(NAMES).map(
        dict(zip(sheet.choices["gold"].answers, exported, strict=True))
    )
    # The flat exports have the task's data, the tool's own columns, and one for each question.
    rows = pd.DataFrame([task["data"] for task in tasks])[::-1]
    rows = rows.assign(id=range(30), annotator=1, annotation_id=range(30), lead_time=2.5)
    rows[question.get("name")] = rows["item"].map(answer)
    text = rows.to_csv(index=False) if export == "csv" else rows.to_json(orient="records")
    if export == "full.json":
        for number, task in enumerate(tasks, 1):
            value = {"choices": [answer[task["data"]["item"]]]}
            result = {"from_name": question.get("name"), "type": "choices", "value": value}
            task |= {"id": number, "annotations": [{"completed_by": 1, "result": [result]}]}
        text = json.dumps(tasks)
    Path(f"export.{export}").write_text(text, "utf-8")
    checked = project.with_gold(f"export.{export}")
    assert gold_of(checked) == truth.replace(NAMES)[rows["item"]].to_dict()
    assert sample_of(checked)[1] == set(rows["item"])


def test_images_and_audio_are_shown_as_such():
    votes = panel(20)[0]
    media = {
        "photo": "https://example.org/" + votes["item"] + ".JPG?size=2",
        "image": "https://example.org/render/" + votes["item"],
        "clip": "/data/local-files/?d=" + votes["item"] + ".wav",
    }
    sheet = Project(votes.assign(**media), keep=["text", *media]).review(random=True)
    view = ElementTree.fromstring(sheet.label_studio_interface)
    shown = [part.tag for part in view if part.get("value", "").startswith("$")]
    assert shown == ["Text", "Text", "Image", "Image", "Audio"]
