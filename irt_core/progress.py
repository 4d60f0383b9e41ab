"""How long jobs tell their caller where they are."""

from collections.abc import Callable

# Called with a stage in plain words and the share of that stage done (None when unknown).
Progress = Callable[[str, float | None], None]


def silent(stage: str, share: float | None) -> None:
    """The default listener."""
