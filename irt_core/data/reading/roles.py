"""What each column is for: from what the user said, then the export, its name, and its values."""

import math
from collections.abc import Collection

from irt_core.data.files.grid import Column, Records
from irt_core.data.questions import Choice, Findings
from irt_core.data.reading import names
from irt_core.data.reading.likeness import MOST_OPTIONS, find_items, has_options
from irt_core.data.reading.matching import briefly, matches
from irt_core.data.reading.names import is_named, stem
from irt_core.data.reading.reading import ROLES, Export, Reading, Role
from irt_core.data.values import is_number, is_whole, listed
from irt_core.errors import InputError

Roles = dict[str, Role]


def having(roles: Roles, role: Role) -> list[str]:
    return [name for name in roles if roles[name] == role]


def stated_roles(columns: Collection[str], reading: Reading, export: Export | None) -> Roles:
    """A column's own name counts before a pattern, and a longer pattern before a shorter one."""
    known = _export_roles(columns, reading, export)
    stated = [(given, role) for role in ROLES for given in getattr(reading, role)]
    stated += [(given, "item") for given in reading.only_items]
    if isinstance(reading.weights, str):
        stated.append((reading.weights, "covariate"))
    roles: Roles = {}
    for given, role in sorted(stated, key=lambda s: (s[0] not in columns, -len(s[0]))):
        named = matches(given, columns)
        # A pattern passes over the export's own columns, unless it matches nothing else.
        for name in [x for x in named if known.get(x) not in ("id", "ignore", "scores")] or named:
            roles.setdefault(name, role)
    if having(roles, "id"):
        known.update(dict.fromkeys(having(known, "id"), "ignore"))
    for column, item in reading.score_column + reading.key_column:
        if roles.get(column) in ("item", "response_column"):  # and so not its answers as well
            known[str(item)] = "ignore"
    roles = known | roles
    for role in ("count", "item_column", "response_column"):
        if len(several := having(roles, role)) > 1:
            raise InputError(f"Only one of {listed(several)} can be the {role.replace('_', ' ')}.")
    return roles


def _export_roles(columns: Collection[str], reading: Reading, export: Export | None) -> Roles:
    roles: Roles = {}
    for column, item in reading.score_column + reading.key_column:
        roles.update(dict.fromkeys(matches(str(item), columns), "item"))
        roles.update(dict.fromkeys(matches(column, columns), "scores"))
    roles |= {x: role for x, role in export.roles.items() if x in columns} if export else {}
    if reading.only_items:
        return {name: role for name, role in roles.items() if role != "item"}
    return roles


def wide_roles(
    records: Records,
    stated: Roles,
    keyed: Collection[str],
    reading: Reading,
    export: Export | None,
    found: Findings,
) -> Roles:
    roles: Roles = dict.fromkeys(records.columns, "covariate")
    roles.update(dict.fromkeys(() if reading.only_items else keyed, "item"))
    roles |= stated
    if "item1" in records.columns:  # beside a string of answers, a name has no heading
        roles.update(
            {
                x: "ignore"
                for x in records.unnamed - stated.keys()
                if _holds_names(records.columns[x])
            }
        )
    free = [x for x in having(roles, "covariate") if x not in stated]
    undecided = [name for name in free if not is_never_item(name, records)]
    kind = export.kind if export else None
    if kind != "quiz" and not reading.only_items:
        if keyed:
            _ask_about_unkeyed(records, undecided, keyed, found)
        else:
            items = find_items(records, undecided, having(roles, "item"), kind == "survey", found)
            roles.update(dict.fromkeys(items, "item"))
    if kind not in ("quiz", "survey"):
        roles = with_id_and_count(records, roles, stated, found)
    return without_personal(records, roles, stated, export)


def with_id_and_count(
    records: Records, roles: Roles, settled: Collection[str], found: Findings
) -> Roles:
    """Looks for them among the covariates that are not settled."""
    roles = dict(roles)
    free = [name for name in having(roles, "covariate") if name not in settled]
    if not having(roles, "count"):
        roles |= _count(records, free, having(roles, "item"), found)
    if not having(roles, "id"):
        roles |= _id(records, [name for name in free if roles[name] != "count"])
    return roles


def without_personal(
    records: Records, roles: Roles, stated: Collection[str], export: Export | None
) -> Roles:
    """Covariates travel with a fit, so none that names persons is kept unasked."""
    strictly = export is not None and export.kind != "table"
    roles = dict(roles)
    for name in having(roles, "covariate"):
        column = records.columns[name]
        free_text = strictly and is_free_text(column) and not names.may_be_weight(name)
        personal = names.is_personal(name, column.texts) or free_text
        # What the export calls a covariate is checked too.
        if personal and (name not in stated or (export and export.roles.get(name) == "covariate")):
            roles[name] = "ignore"
    return roles


def _holds_names(column: Column) -> bool:
    return len(column.texts) > 6 and not any(map(names.is_numbered, column.texts[:50]))


def is_free_text(column: Column) -> bool:
    """Few persons wrote the same, and it is no measurement. A long number may be a telephone's."""
    measured = all(
        is_number(value) and (len(value) < 6 or "." in value) for value in column.answers
    )
    is_short = all(len(value) < 2 for value in column.answers)
    return not (measured or is_short) and 2 * len(column.answers) > column.answers.total()


def is_never_item(name: str, records: Records) -> bool:
    if len(records.columns[name].texts) == len(records) > MOST_OPTIONS:
        return True
    # Among items named A, B, C…, N and W are items too.
    if len(name) == 1 and sum(len(other) == 1 for other in records.columns) > 2:
        return False
    return names.is_about_person(name)


def _ask_about_unkeyed(
    records: Records, undecided: list[str], keyed: Collection[str], found: Findings
) -> None:
    stems = set(map(stem, keyed)) | names.ITEM
    options = set().union(*(records.columns[name].answers for name in keyed))
    if unkeyed := [
        name
        for name in undecided
        if has_options(column := records.columns[name])
        and (stem(name) in stems or (len(column.answers) > 1 and column.options.keys() <= options))
    ]:
        brief = briefly(unkeyed, records.columns)
        found.ask(
            f"The key has no answer for {listed(unkeyed, 4)}. Add to it, or say what they are.",
            Choice("not items", {"covariate": brief}),
            Choice("items that are already scored", {"item": brief}),
        )


def _count(records: Records, free: list[str], items: list[str], found: Findings) -> Roles:
    """A column that says how many persons gave each row's pattern."""
    columns = records.columns
    named = [name for name in free if is_named(name, names.COUNT)]
    persons = [name for name in free if is_named(name, names.PERSON)]
    # Real persons repeat patterns when there are this many of them for so few items.
    patterns = math.prod(max(len(columns[name].options), 2) for name in items[:60])
    crowded = len(items) > 1 and len(records) ** 2 >= min(8, patterns) * patterns
    if len(named) == 1 and (crowded or (len(named[0]) > 3 and not persons)):
        groups = [name for name in free if name not in named and has_options(columns[name])]
        if records.distinct(items + groups):
            return {named[0]: "count"}
    if not named and crowded and records.distinct(items):
        named = [
            x for x in free[::-1] if x not in persons and all(map(str.isdigit, columns[x].counts))
        ]
    if named:
        found.ask(
            f"Does column {named[0]!r} count the persons who gave each row's answers?",
            Choice("each row stands for that many persons", {"count": named[0]}),
            Choice("each row is one person", {"covariate": named[0]}),
        )
    return {}


def _id(records: Records, free: list[str]) -> Roles:
    """A code is preferred to a name."""
    columns = records.columns
    named = [name for name in free if is_named(name, names.PERSON)]
    named.sort(key=lambda x: (names.is_personal(x, columns[x].texts), x[-2:].casefold() != "id"))
    unique = [name for name in free if len(columns[name].texts) == len(records)]
    if named:
        return {next((name for name in named if name in unique), named[0]): "id"}
    for name in unique:
        measured = any(is_number(x) and not is_whole(x) for x in columns[name].values[:100])
        measured |= names.may_be_weight(name)
        if not measured and not is_named(name, names.COVARIATE | names.COUNT):
            return {name: "id"}
    return {}
