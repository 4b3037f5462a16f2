"""A row per vote."""

import numpy as np

from ..._messages import preview, warn
from ...exceptions import InputWarning
from .. import _names
from .._answers import is_free_text
from .._ballots import Ballots, Reading
from .._cells import number_in
from .._formats.document import Document
from .._options import IN_READ_QUESTIONS, Options, advice
from .._table import Column, Table, as_ids, groups, joined, n_groups, varies_within
from . import roles as _roles
from .counts import numbers_in
from .roles import Roles

# Guesses about spare columns are made from the rows of this many items.
SAMPLE_ITEMS = 2000
# Below this share of the rows, repeated votes are taken for what they seem.
_FEW_REPEATS = 0.02
# Agreement is compared between sets of at least this many pairs of votes.
_ENOUGH_PAIRS = 50


def recognise(document: Document, options: Options) -> bool:
    """Tell a table that names each row's annotator, or has several rows for an item."""
    table = document.table
    roles = _roles.find_roles(table, options)
    if options.label is not None or options.annotator is not None:
        return True
    has_label = bool(_names.find(roles.rest, "label"))
    if roles.annotator and (roles.item or has_label or len(table.columns) == 3):
        return True
    if not roles.item or table.get(roles.item[0]).is_unique:
        return False
    item = _roles.item_ids(table, roles.item)
    if item.is_unique:
        return False
    repeats_often = item.n_distinct <= 0.6 * len(table)
    if _roles.share_labels(table, roles.rest):
        # Annotators 1, 2, 3 are written like scores, but are never equal within an item.
        pair = [name for name in roles.rest if not _names.is_aside(name)]
        has_names = len(pair) == 2 and any(not _n_pairs(item, table[name]) for name in pair)
        return has_label and repeats_often and has_names
    return has_label or repeats_often


def _n_pairs(*keys: Column) -> int:
    """Count the pairs of rows that are equal in all of these columns."""
    sizes = np.bincount(groups(*keys))
    return int(sizes @ (sizes - 1)) // 2


def _missing(table: Table, roles: list[str]) -> ValueError:
    return ValueError(
        f"The table seems to have a row per vote, but none of {preview(list(table), 12)} is "
        f"known to hold the {' or the '.join(roles)}. Name the columns with "
        f"{' and '.join(role + '=' for role in roles)}."
    )


def _item_columns(table: Table, roles: Roles, spare: list[str], options: Options) -> list[str]:
    """Return the item's columns; ``spare`` have no other role."""
    if not roles.item:
        if len(spare) != 1:
            raise _missing(table, ["item"] + ["annotator"] * (not roles.annotator))
        return spare
    if options.item is None and table[roles.item[0]].is_unique:
        ids = [name for name in roles.rest if _names.plain(name).endswith("id")]
        ids = [name for name in ids if not table[name].is_unique]
        # Texts may be equal by chance, so they count only if most come twice or more.
        contents = _names.find([name for name in roles.rest if name not in ids], "item")
        ids += [name for name in contents if 1 < table[name].n_distinct <= len(table) / 2]
        if ids:
            raise ValueError(
                f"Column {roles.item[0]!r} differs in every row, so it may number the votes, and "
                f"the items may be in {preview(ids)}. Choose, as with {advice(item=ids[0])}, or "
                f"give {advice(item=roles.item[0])} if each item has one vote."
            )
    return roles.item


def _answer_columns(table: Table, item: Column, who: str | None, spare: list[str]) -> list[str]:
    """Return the columns that belong neither to the item nor to the annotator."""
    # An answer that never changes describes its annotator only if it had chances to change.
    vote_often = len(table) - table.get(who).n_distinct >= 10
    return [
        name
        for name in spare
        if varies_within(item, table[name])
        and not (who and vote_often and not varies_within(table[who], table[name]))
        and not _names.is_id(name)
        # Labels are sometimes equal within an item; annotators' names are not.
        and (who or _n_pairs(item, table[name]))
        and not (table[name].is_unique and len(table) > 20)
        and not is_free_text(table[name])
    ]


def _guess_annotator(
    table: Table, item_names: list[str], keys: list[Column], spare: list[str], label: str
) -> str | None:
    """Return the spare column that names annotators, or None if no column could."""
    # Names differ within an item, and come back in other items.
    could = [
        name
        for name in spare
        if varies_within(keys[0], table[name])
        and not table[name].is_unique
        and varies_within(table[label], table[name])
    ]
    if not could:
        return None
    repeats = {name: _n_pairs(*keys, table[name]) for name in could}
    best = min(could, key=repeats.__getitem__)
    by_chance = _n_pairs(*keys) * _n_pairs(table[best]) / max(len(table) ** 2 / 2, 1)
    is_number = all(number_in(text) is not None for text in table[best].uses)
    # A measurement would sometimes be equal within an item, given enough chances.
    is_proven = not is_number or _names.is_id(best) or by_chance >= 5
    if len(could) == 1 and repeats[best] <= 0.1 * by_chance and is_proven:
        return best
    readings = [
        f"If {best!r} names them, give {advice(annotator=best)}.",
        f"If no column names them, give {advice(anonymous=True)}.",
        f"If {best!r} is part of the item, give {advice(item=[*item_names, best])}.",
    ]
    likeliest = 0 if repeats[best] <= 0.1 * by_chance else 1
    if _splits_items(keys[0], table[label], table[best]):
        likeliest = 2
    raise ValueError(
        "The table has a row per vote, and no column is known to name the annotators. "
        + " ".join([readings.pop(likeliest), *readings])
    )


def _check_not_swapped(table: Table, item_name: str, who: str) -> None:
    """Doubt a guessed annotator that may be the item, as "image" is beside "subject"."""
    if "subject" not in _names.plain(item_name) or _names.mentions(who, "person"):
        return
    doubt = (
        f"Column {item_name!r} may name those who vote, or what is voted on. Give "
        f"{advice(item=who, annotator=item_name)} for the first, or "
        f"{advice(item=item_name, annotator=who)} for the second."
    )
    if _names.mentions(who, "thing"):
        raise ValueError(doubt)
    if table[who].n_distinct > table[item_name].n_distinct:
        warn(f"{doubt} It was read as the second.", InputWarning)


def _refuse_author(table: Table, keys: list[Column], who: str, spare: list[str]) -> None:
    """Refuse an annotator that only describes the item, as a post's "user" does."""
    if varies_within(keys[0], table[who]) or n_groups(*keys) > len(table) / 2:
        return
    for name in spare:
        is_name = any(number_in(text) is None for text in table[name].uses) or _names.is_id(name)
        if is_name and not table[name].is_unique and not _n_pairs(*keys, table[name]):
            raise ValueError(
                f"Column {who!r} is the same in all rows of an item, and {name!r} never is. Say "
                f"which names the annotators, with {advice(annotator=name)} or "
                f"{advice(annotator=who)}."
            )


def _tally_column(table: Table, keys: list[Column], label: str, spare: list[str]) -> str | None:
    """Return the column that counts the votes, where each of an item's labels has one row."""
    for name in _names.find(spare, "total"):
        are_counts = table[name].filled.all() and all(map(str.isdecimal, table[name].uses))
        is_tally = varies_within(keys[0], table[name]) and not _n_pairs(*keys, table[label])
        if are_counts and is_tally:
            return name
    return None


def _check_item_is_whole(
    table: Table, item_names: list[str], keys: list[Column], spare: list[str], options: Options
) -> None:
    """Refuse repeated votes that would be none if further columns were part of the item."""
    if len(table) - n_groups(*keys) <= _FEW_REPEATS * len(table):
        return
    # Annotators share the parts of an item, but not such things as a submission's id.
    shared = [name for name in spare if n_groups(keys[0], table[name]) <= 0.8 * len(table)]
    if not (added := _roles.further_item_columns(table, keys, shared)):
        return
    cause = f"Annotators vote several times on an item, but only once for each {preview(added)}."
    if options.item is None:
        raise ValueError(
            f"{cause} If that is part of the item, give {advice(item=item_names + added)}. If "
            f"they are repeated votes, give {advice(item=item_names)}."
        )
    warn(f"{cause} They were read as repeats.", InputWarning)


def _splits_items(item: Column, label: Column, column: Column) -> bool:
    """Tell a column that splits an item's votes into groups that agree much better."""
    within, agreeing = _n_pairs(item, column), _n_pairs(item, column, label)
    across = _n_pairs(item) - within
    if min(within, across) < _ENOUGH_PAIRS or not varies_within(column, label):
        return False
    return agreeing / within - (_n_pairs(item, label) - agreeing) / across > 0.2


def _agrees(item: Column, column: Column) -> bool:
    """Tell a column that is equal within an item clearly more often than by chance."""
    chance = _n_pairs(column) / max(len(column) * (len(column) - 1) / 2, 1)
    return _n_pairs(item, column) > _n_pairs(item) * (chance + 0.15 * (1 - chance))


def _label_columns(
    table: Table, item: Column, who: str | None, labels: list[str], spare: list[str], every: bool
) -> list[str]:
    """Return the columns of answers; ``labels`` are known to be some."""
    if labels and not every:
        return labels
    found = _answer_columns(table, item, who, spare) or ([] if labels else spare)
    if len(found) == 1 and not labels and not _agrees(item, table[found[0]]):
        # It may be a measurement, beside labels on which everybody agrees.
        found += [
            name for name in spare if name not in found and not varies_within(item, table[name])
        ]
    if labels or len(found) == 1 or (found and every):
        return [name for name in table if name in labels + found]
    if not found:
        raise _missing(table, ["label"])
    raise ValueError(
        f"Each of the columns {preview(found, 20)} could hold a question's labels. Choose one, as "
        f"with {advice(label=found[0])}, or several, as with {advice(label=found[:2])}"
        f"{IN_READ_QUESTIONS}."
    )


def read(document: Document, options: Options) -> Reading:
    """Read a row per vote, with a column of labels for each question."""
    table = document.table
    roles = _roles.find_roles(table, options)
    who = roles.annotator
    labels = _names.require_all(table, options.label, "label")
    labels += _roles.asked_columns(roles.rest, options)
    is_named = options.question is not None and bool(labels)
    every = _roles.wants_all(roles.rest, options) and options.label is None
    if every:
        labels += _names.find([name for name in roles.rest if name not in labels], "label")
    elif not labels:
        labels = list(filter(None, [_names.choose(roles.rest, "label", None)]))
    spare = [name for name in roles.rest if name not in labels and not _names.is_aside(name)]
    item_names = _item_columns(table, roles, spare, options)
    item = _roles.item_ids(table, item_names)
    asking = _roles.question_column(table, item, [n for n in roles.rest if n not in labels])
    twins = {_roles.gold_twin(table, name) for name in [*labels, *spare]}
    spare = [name for name in spare if name not in (*item_names, asking, *twins)]

    in_sample = item.codes < SAMPLE_ITEMS
    sample, keys = table.take(in_sample), [item[in_sample]]
    keys += [sample[asking]] if asking else []
    if who is not None and not labels:
        _check_item_is_whole(sample, item_names, [*keys, sample[who]], spare, options)
    labels = _label_columns(sample, keys[0], who, labels, spare, every)
    table.refuse_repeated(labels)
    spare = [name for name in spare if name not in labels]
    tally = None if who else _tally_column(sample, keys, labels[0], spare)
    if who is not None and options.annotator is None:
        _refuse_author(sample, keys, who, spare)
    elif who is None and not options.anonymous and not tally:
        who = _guess_annotator(sample, item_names, keys, spare, labels[0])
        if who and options.item is None:
            _check_not_swapped(sample, item_names[0], who)
    spare = [name for name in spare if name not in (who, tally)]
    if who is not None:
        others = spare + [name for name in labels[1:] if every]
        _check_item_is_whole(sample, item_names, [*keys, sample[who]], others, options)
    hidden = (name for name in spare if _splits_items(keys[0], sample[labels[0]], sample[name]))
    if options.item is None and not asking and (part := next(hidden, None)):
        warn(
            f"An item's votes agree much better where {part!r} is equal. If that column is "
            f"part of the item, give {advice(item=[*item_names, part])}.",
            InputWarning,
        )

    is_alone = who is None and item.is_unique
    annotator = as_ids(table[who]) if who else document.stem * is_alone
    times = numbers_in(table, [tally])[:, 0] if tally else None
    parts, gold, gold_names = [], [], []
    for name in labels:
        question: Column | str = name
        if asking:
            suffix = f".{name}" * (len(labels) > 1)
            question = joined([table[asking]], lambda row: row[0] and row[0] + suffix)  # noqa: B023
        parts.append(
            Ballots.of(
                table.rows,
                times,
                item=item,
                annotator=annotator,
                label=table[name],
                question=question,
            )
        )
        own = _roles.gold_twin(table, name) if options.gold is None else None
        if own := own or (roles.gold if len(labels) == 1 else None):
            gold.append(_roles.gold_ballots(table, item, table[own], question))
            gold_names.append(own)
    if options.gold and not gold:
        raise ValueError(
            f"One column cannot be the gold of several questions. Name a column for each, such "
            f"as '{labels[0]}_gold', and leave out gold=."
        )
    return Reading(
        Ballots.concat(parts),
        item,
        gold=Ballots.concat(gold),
        is_anonymous=who is None and not is_alone,
        is_unnamed=len(labels) == 1 and not asking and not is_named,
        **_roles.described(
            table,
            [],
            item=item_names,
            annotator=who,
            label=labels,
            counts=tally,
            gold=gold_names,
            question=asking,
        ),
    )
