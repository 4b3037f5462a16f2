"""The options that say which votes to read, and how. Every command takes them."""

import inspect
from collections.abc import Callable
from dataclasses import Field, dataclass, fields, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..io._options import Options, split_list
from ._console import joined_list

if TYPE_CHECKING:
    from .._project.project import Project

_DEFAULT_MODEL = "annotator"
_REPEATABLE = ("gold", "history", "order")
_LISTS_OF_LABELS = ("classes", "missing_values")


@dataclass(frozen=True)
class Source:
    """Some files, how to read them, and the model to fit."""

    files: list[Path]
    options: Options
    model: str

    @property
    def inputs(self) -> list[Path]:
        """Every path that may be read, and so must not be written."""
        others = [*(self.options.gold or ()), *(self.options.history or ())]
        return [*self.files, *(Path(name) for name in others if name)]

    def arguments(self) -> list[str]:
        """Return the words of a command line that gives this source."""
        words = list(map(str, self.files))
        for option in fields(Options):
            if (value := getattr(self.options, option.name)) != option.default:
                words += _spelled_out(option.name, value)
        return words + ["--model", self.model] * (self.model != _DEFAULT_MODEL)

    def noise(self) -> Any:
        """Return the unfitted model."""
        from .._project.batch import noise_model

        return noise_model(self.model)

    def keeping(self, column: str | None) -> "Source":
        """Keep one more column, which so is not taken for an annotator's."""
        if column is None:
            return self
        keep = self.options.keep or ""
        keep = [*(split_list(keep) if isinstance(keep, str) else keep), column]
        return replace(self, options=replace(self.options, keep=list(dict.fromkeys(keep))))

    def project(self, by: str | None = None) -> "Project":
        """Read the files, with the column of groups if there is one."""
        from .._messages import Message
        from .._project.project import Project

        try:
            project = Project(self.files, model=self.model, **vars(self.keeping(by).options))
        except ValueError as error:
            if by is None or f"column named {by!r}" not in str(error):
                raise
            parts = ({"by": ...} if p == {"keep": ...} else p for p in error.args[0].parts)
            raise ValueError(Message(*parts)) from None
        _check_overlap(project)
        return project


def _check_overlap(project: "Project") -> None:
    """Refuse a table in which no item has two votes, since it may have been misread."""
    from .._messages import advise
    from .._project.project import batch_of

    account = batch_of(project).study.accounts[0]
    for votes in project.questions.values() if account.columns else ():
        is_lone = len(votes.annotators) == 1  # the model has its own message for that
        if votes.n_votes.max() < 2 and not is_lone and votes.gold.isna().all():
            cause = f"No item has two votes, reading it as {account.layout} with {account.columns}."
            remedy = (
                "If that is wrong, give {item}, {annotator} or {layout}. Otherwise, give earlier "
                "votes with {history} or trusted labels with {gold}, or have some items labelled "
                "by a second annotator."
            )
            raise ValueError(advise(cause, remedy))


def _spelled_out(name: str, value: Any) -> list[str]:
    """Return the flags that set an option to a value."""
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return [f"--{flag}" if value else f"--no-{flag}"]
    if isinstance(value, dict):
        value = [scale if key is None else f"{key}={scale}" for key, scale in value.items()]
    if isinstance(value, list) and name in _REPEATABLE:
        return [word for part in value for word in _spelled_out(name, part)]
    return [f"--{flag}", joined_list(value) if isinstance(value, list) else str(value)]


def _parameter(name: str, kind: Any, info: Any, default: Any) -> inspect.Parameter:
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, keyword, default=default, annotation=Annotated[kind, info])


def _as_parameter(option: Field[Any]) -> inspect.Parameter:
    """Return a field of ``Options`` in the form from which typer makes a flag."""
    kind = str | None if option.type is Any else option.type
    # A switch that is off by default needs no --no-... form.
    names = [f"--{option.name}"] * (option.default is False)
    info = typer.Option(*names, show_default=False, **option.metadata)
    kind = list[str] | None if option.name in _REPEATABLE else kind
    return _parameter(option.name, kind, info, option.default)


def _orders(given: list[str]) -> dict[str | None, str]:
    """Return each scale under its question, or under None if it names none."""
    orders: dict[str | None, str] = {}
    for text in given:
        question, sign, scale = text.partition("=")
        # A label such as "<=5" or "1=poor" holds the sign too.
        is_named = (
            sign
            and "," not in question
            and question[-1:] not in "<>"
            and "=" not in scale.replace("<=", "").replace(">=", "")
        )
        key = question if is_named else None
        if key in orders:
            raise typer.BadParameter("Give each question one scale.", param_hint="--order")
        orders[key] = scale if is_named else text
    return orders


def _options(given: dict[str, Any], no_gold: bool) -> Options:
    given |= {name: split_list(given[name]) for name in _LISTS_OF_LABELS if given[name] is not None}
    given["gold"] = [*(given["gold"] or ()), *[False] * no_gold] or None
    given["history"] = given["history"] or None
    given["order"] = _orders(given["order"]) if given["order"] else None
    return Options(**given)


def with_source(command: Callable[..., None]) -> Callable[..., None]:
    """Spell a command's first parameter, a ``Source``, out as arguments and flags."""
    files = typer.Argument(help="Tables of votes, or a tool's exports.", metavar="FILE...")
    model = typer.Option(
        help="annotator (a matrix for each; the default) or shared.",
        metavar="NAME",
        show_default=False,
    )
    no_gold = typer.Option("--no-gold", help="Leave the file's own gold unused.")
    _, *own = inspect.signature(command).parameters.values()
    parameters = [
        _parameter("files", list[Path], files, inspect.Parameter.empty),
        *(parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in own),
        _parameter("model", str, model, _DEFAULT_MODEL),
        _parameter("no_gold", bool, no_gold, False),
        *map(_as_parameter, fields(Options)),
    ]

    @wraps(command)
    def spelled_out(files: list[Path], model: str, no_gold: bool, **given: Any) -> None:
        options = _options({f.name: given.pop(f.name) for f in fields(Options)}, no_gold)
        command(Source(files, options, model), **given)

    vars(spelled_out)["__signature__"] = inspect.Signature(parameters)
    spelled_out.__annotations__ = {p.name: p.annotation for p in parameters}
    return spelled_out
