"""What each column of a table is like, and which columns the options have given a role."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from pandas import Categorical

from ..._annotations.labels import MAX_CLASSES, as_list
from ..._arrays import Floats, Ints
from ..._messages import advise, preview
from .. import _names
from .._cells import labels_in, listed_labels, number_in, separator_of, text_of, word
from .._columns import cells, filled, mapped, numbers, stacked, texts, uses
from .._forms import Choice, Document
from .._layouts import LIST_SEPARATORS
from .._options import ALL, ROW_NUMBER, Options

# Fewer values than this show no pattern: they may all differ, or all be equal, by chance.
FEW = 10
# Patterns are looked for in this many rows.
SAMPLE_ROWS = 2000
# Text is prose if it is longer than this, or has three words, and seldom comes twice.
_LONGEST_USUAL_LABEL = 20
MOST_SCALE_POINTS = 25


class Profile:
    """What one column is like."""

    def __init__(self, column: Categorical) -> None:
        self.column, self.codes = column, column.codes
        self.n_filled = int(np.count_nonzero(filled(column)))
        self.is_full = self.n_filled == len(column)
        self.n_distinct = int(np.count_nonzero(np.bincount(self.codes))) - (not self.is_full)
        self.is_unique = 0 < self.n_distinct == self.n_filled
        self.recurs = 2 * self.n_distinct <= self.n_filled

    @cached_property
    def top(self) -> Counter[str]:
        """The uses of each text in the first filled cells."""
        rows = slice(None) if self.is_full else filled(self.column)
        return Counter(texts(self.column)[self.codes[rows][: SAMPLE_ROWS // 2]].tolist())

    @cached_property
    def vocabulary(self) -> Counter[str]:
        """The uses of each label, roughly spelled; none if they are too many to be classes."""
        found: Counter[str] = Counter()
        for text, n in uses(self.column).items() if self.n_distinct <= MAX_CLASSES else ():
            found[word(text)] += n
        del found[""]
        return found

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it holds numbers alone."""
        return all(number_in(text.rstrip("%")) is not None for text in self.top)

    @cached_property
    def is_wordy(self) -> bool:
        """Whether most of its texts are too long for a usual label."""
        is_long = (len(text) > _LONGEST_USUAL_LABEL or text.count(" ") > 1 for text in self.top)
        return 2 * sum(is_long) > len(self.top)

    @cached_property
    def fault(self) -> str:
        """What it holds that cannot be classes, if anything."""
        top, n_cells = self.top, sum(self.top.values())
        if any(text[0] in "[{" and listed_labels(text) is None for text in top):
            return "nested data"
        fractions = sum(4 * (number_in(text) or 0) % 1 > 0 for text in top)
        if fractions > max(FEW / 2, min(n_cells / 5, MOST_SCALE_POINTS)):
            return "continuous values"
        if 3 * len(top) <= n_cells or n_cells < FEW / 2:
            return ""
        is_listed = any(text[0] in "[{" or "\n" in text or "|" in text for text in top)
        if self.is_wordy and not (is_listed and self.recurs):
            return "free text"
        is_key = self.is_unique and self.is_full and n_cells >= FEW
        return "a different value in every row" * is_key

    @cached_property
    def lists(self) -> list[list[str]]:
        """The first cells as lists, where some hold several entries."""
        first = list(filter(None, texts(self.column)[self.codes[: SAMPLE_ROWS // FEW]]))
        if self.fault == "nested data" or self.is_numeric:
            return []
        separator = separator_of(first, LIST_SEPARATORS)
        lists = [labels_in(text, separator) for text in first]
        return lists if any(len(entries) > 1 for entries in lists) else []

    def holds_votes(self, name: str) -> bool:
        """Tell lists of votes from sentences and sets of options: only votes repeat themselves."""
        lists = [entries for entries in self.lists if len(entries) > 1]
        if not lists or 3 * sum(len(set(own)) < len(own) for own in lists) < len(lists):
            return False
        # "very very good" is one label, and the words of sentences are too many for classes.
        is_spaced = separator_of(self.top, LIST_SEPARATORS) == " "
        are_few = len(set(chain.from_iterable(lists))) <= 3 * FEW
        return _names.mentions(name, "votes") or (are_few and not is_spaced)


class Survey:
    """A table, its columns' profiles, and the roles that the options give."""

    def __init__(self, document: Document, options: Options) -> None:
        self.document, self.options, self.frame = document, options, document.frame
        names, self.n_rows = list(self.frame), len(self.frame)
        if not self.n_rows or (len(names) < 2 and options.layout != "lists"):
            cause = f"Expected rows of several columns, got {self.n_rows} under {preview(names)}."
            raise ValueError(advise(cause, "Check the file, or give {delimiter} or {header_row}."))
        self._profiles: dict[str, Profile] = {}
        self.names, self._marks = names, {word(text_of(m)) for m in as_list(options.missing_values)}
        is_numbered = options.item == ROW_NUMBER and ROW_NUMBER not in names
        self.item = () if is_numbered else tuple(self._given("item")) or None
        self.annotator = next(iter(self._given("annotator")), None)
        self.confidence, self.proba = self._given("confidence"), self._given("proba")
        gold = [_names.require(names, options.gold, "gold")] if options.gold else []
        taken = {*(self.item or ()), self.annotator, *self.confidence, *self.proba, *gold}
        # A pattern such as "judge_*" leaves out the columns that have another role.
        self.voters = [name for name in self._given("annotators") if name not in taken]
        self.labels = [name for name in self._given("label") if name not in taken]
        taken |= {*self.voters, *self.labels}
        free = [name for name in names if name not in taken]
        # A name such as "_golden" is a tool's own flag.
        usual = gold or _names.find([name for name in free if name[:1] != "_"], "gold")
        if len(usual) > 1 and options.gold is None:
            cause = f"Each of the columns {preview(usual)} could hold the gold."
            raise Choice(cause, [*({"gold": name} for name in usual), {"gold": False}])
        self.gold = usual[0] if usual and options.gold is not False else None
        self.free = [name for name in free if name not in usual]
        self.wants_all = options.question == ALL and ALL not in names
        self.asked = list(dict.fromkeys(self.labels + asked_columns(self.free, options)))
        # The columns that could hold votes, unless the options say otherwise.
        closed = {"", *document.inherited, *_names.present(names, options.keep)}
        self.open = [name for name in self.free if name not in closed]
        if _names.find(free, "label"):  # then numbered items and annotators are no labels
            ids = _names.find(free, "item") + _names.find(free, "person")
            self.open = [n for n in self.open if not (n in ids and self[n].is_numeric)]
        # The first column, after an index that a program saved and that only counts the rows.
        self.first = names[not names[0] and self.counts_rows("") and len(names) > 1]
        self.sample = np.arange(0, self.n_rows, max(self.n_rows // SAMPLE_ROWS, 1))

    def _given(self, option: str) -> list[str]:
        return _names.require_all(self.names, getattr(self.options, option), option)

    def __getitem__(self, name: str) -> Profile:
        if name not in self._profiles:
            column = cells(self.frame, name)
            if self._marks and len(column.categories) <= MAX_CLASSES:
                column = mapped(column, lambda text: "" if word(text) in self._marks else text)
            self._profiles[name] = Profile(column)
        return self._profiles[name]

    def counts_rows(self, name: str) -> bool:
        """Tell a column that runs from 0 or 1 to the number of rows."""
        ends = self[name].column[[0, -1]].tolist()
        return ends in (["0", str(self.n_rows - 1)], ["1", str(self.n_rows)])

    def label_codes(self, names: Sequence[str], rows: Ints | None = None) -> Ints:
        """Return labels as codes of shape (n_rows, n_names), with -1 for no vote."""
        rows = self.sample if rows is None else rows
        labels = mapped(stacked([self[name].column[rows] for name in names]), word)
        return np.where(filled(labels), labels.codes, -1).astype(np.int32).reshape(len(names), -1).T

    def numbers(self, names: Sequence[str]) -> Floats:
        """Return the sampled rows' numbers, of shape (n_rows, n_names), with NaN for others."""
        return np.column_stack([numbers(self[name].column[self.sample]) for name in names])

    def vocabulary(self, names: Iterable[str]) -> set[str]:
        """Return the labels that any of some columns holds."""
        return set().union(*(self[name].vocabulary for name in names))

    def own_names(self, names: Sequence[str]) -> list[str]:
        """Return "Ann" and "Bo" for "votes.Ann" and "votes.Bo", if they come from JSON."""
        if not isinstance(self.document.content, list):
            return list(names)
        start, end = _names.common_ends(names)
        end = end[end.find(".") :] if "." in end else ""
        return [name[start.rfind(".") + 1 :].removesuffix(end) for name in names]

    def gold_of(self, question: str, n_questions: int) -> str | None:
        """Return the column of a question's gold, which may be named as "topic_gold" is."""
        twins = {_names.plain(f"{question}gold"), _names.plain(f"gold{question}")}
        own = [name for name in self.names if _names.plain(name) in twins]
        if own and self.options.gold is None:
            return own[0]
        if self.options.gold and n_questions > 1:
            cause = f"Each question needs a gold column of its own, such as '{question}_gold'."
            raise ValueError(advise(cause, "Name them so, and leave out {gold}."))
        return self.gold if n_questions == 1 else None


def asked_columns(names: Sequence[str], options: Options) -> list[str]:
    """Return those of some columns that label=, question= or checkboxes= names."""
    question = None if options.question == ALL and ALL not in names else options.question
    return _names.present(names, options.label, question, options.checkboxes)
