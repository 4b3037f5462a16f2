"""The votes as users get them: with their gold, and with what the sheets drew at random."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ..._annotations import Annotations, with_contents
from ..._annotations.contents import Drawn
from ...io._study import Study
from .identity import DRAWN, Identity, refuse_reused_ids
from .read import GoldSheet, read_gold, with_sheets
from .sample import Sample, judge_samples


def questions_of(
    study: Study, sheets: Sequence[GoldSheet], samples: Callable[[], Mapping[str, Sample]]
) -> dict[str, Annotations]:
    """Return the votes on each question. ``samples`` is called only if some sheet was drawn."""
    questions = study.questions
    if len(study.items) > study.n_batch or not any(s.rows[DRAWN].ne("").any() for s in sheets):
        return questions
    for name, sample in samples().items():
        strata = np.zeros(study.n_batch, int) if sample.strata is None else sample.strata
        drawn = Drawn(study.items, sample.items | sample.gaps, strata)
        questions |= {key: with_contents(questions[key], drawn=drawn) for key in study.asked[name]}
    return questions


def with_given_gold(study: Study) -> dict[str, Annotations]:
    """Return the votes on each question, with the gold that the study's options name."""
    refuse_reused_ids(study)
    identity = Identity(study)
    sheets = read_gold(study.gold_sources, identity)
    study = with_sheets(study, sheets)
    return questions_of(study, sheets, lambda: judge_samples(study, sheets, identity))
