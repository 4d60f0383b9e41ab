"""The largest input that the product accepts."""

from irt_core.errors import InputError

MAX_PERSONS = 200_000
MAX_ITEMS = 1_000
MAX_CELLS = 20_000_000
MAX_CATEGORIES = 20
MAX_BYTES = 200_000_000


def check_size(n_persons: int, n_items: int) -> None:
    for size, limit, noun in (
        (n_persons, MAX_PERSONS, "persons"),
        (n_items, MAX_ITEMS, "items"),
        (n_persons * n_items, MAX_CELLS, "cells (persons × items)"),
    ):
        if size > limit:
            raise InputError(f"The data have {size:,} {noun}; the limit is {limit:,}.")
