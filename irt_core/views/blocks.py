"""What a view is made of, beside charts. Every text is plain, and may hold users' names."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import pandas as pd

from irt_core.charts.style import Chart as Chart
from irt_core.models.model import Model

Tone = Literal["plain", "good", "unsure", "warning", "card"]


@dataclass(frozen=True)
class Text:
    text: str
    lead: str = ""  # in bold, before it
    small: bool = False


def note(text: str) -> Text:
    return Text(text, small=True)


@dataclass(frozen=True)
class Verdict:
    """A report gathers these on its first page."""

    sentences: Sequence[str]
    tone: Tone = "plain"
    lead: str = ""

    @property
    def listed(self) -> list[str]:
        """A card's sentences make no sense apart."""
        found = [*filter(None, (self.lead, *self.sentences))]
        return [" ".join(found)] if self.tone == "card" else found


@dataclass(frozen=True)
class Metric:
    label: str
    value: str
    meaning: str | None = None


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    rows: pd.DataFrame
    digits: int = 2
    headings: Mapping[str, str] = field(default_factory=dict)  # where a column's name will not do
    hidden: Sequence[str] = ()  # columns for the download and the workbook alone
    significant: bool = True  # more digits for a number that would show as zero
    # Whether a report prints it, or else what it prints. It prints no table with a `person`.
    printed: pd.DataFrame | bool = True
    sheet: str | None = None  # its name in the workbook, if that is another; "" for none


@dataclass(frozen=True, eq=False)
class Download:
    """A chart's numbers, which a page offers as a file."""

    name: str
    rows: pd.DataFrame
    label: str = "Download CSV"


@dataclass(frozen=True)
class Beside:
    """On a page, this stands beside the next ones, `of` in a row."""

    blocks: Sequence["Block"]
    of: int = 2


@dataclass(frozen=True)
class Details:
    """A page folds these away, and does not run a generator until they are opened."""

    title: str
    blocks: Iterable["Block"]


@dataclass(frozen=True)
class Link:
    page: str
    label: str


@dataclass(frozen=True)
class FitButton:
    label: str
    models: Sequence[Model]
    beside: str = (
        ""  # the ID of the fit that they are only to be compared with, which stays on show
    )


@dataclass(frozen=True, eq=False)
class ItemEdits:
    """Where a page lets the user act on the item review."""

    review: pd.DataFrame


Block: TypeAlias = (
    Text | Verdict | Metric | Chart | Table | Download | Beside | Details | Link | FitButton
) | ItemEdits
Blocks: TypeAlias = Iterator[Block]


def flattened(blocks: Iterable[Block]) -> Blocks:
    for block in blocks:
        if isinstance(block, Beside | Details):
            yield from flattened(block.blocks)
        else:
            yield block
