"""Progress in a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from irt_core.progress import Progress

_WITH_SHARE = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
_WITHOUT = "{desc}"


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A listener that draws one line on standard error, if that is a terminal, and clears it."""
    with tqdm(total=1.0, bar_format=_WITHOUT, disable=None, leave=False) as bar:

        def show(stage: str, share: float | None) -> None:
            bar.bar_format = _WITHOUT if share is None else _WITH_SHARE
            bar.n = min(share or 0.0, 1.0)
            bar.set_description_str(stage)

        yield show
