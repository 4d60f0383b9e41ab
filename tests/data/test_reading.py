import itertools
import shlex

import click
import numpy as np
import pytest
from click.testing import CliRunner

from irt_core.cli.reading import reading_options
from irt_core.data.questions import OpenQuestion
from irt_core.data.reading.read import read_responses


def beside(rows, name, values):
    cells = itertools.chain([name], itertools.cycle(values))
    return [[*row, cell] for row, cell in zip(rows, cells, strict=False)]


def recoded(rows, wrong, right, missing=""):
    codes = {"0": wrong, "1": right, "": missing}
    return [rows[0], *([row[0], *(codes[cell] for cell in row[1:])] for row in rows[1:])]


def long(rows, header=("person", "item", "response")):
    cells = ([r[0], item, c] for r in rows[1:] for item, c in zip(rows[0][1:], r[1:], strict=True))
    return [list(header), *cells]


SAME = {
    "title": lambda r: [["Maths test, spring"], [], *r],
    "export details": lambda r: [["Exported", "2024-03-01"], ["By", "office"], *r],
    "banner": lambda r: [["", "Part A", "", "", "Part B", ""], *r],
    "question texts": lambda r: [r[0], ["Who", *(f"What is {k} + 2?" for k in range(5))], *r[1:]],
    "empty rows": lambda r: [*r[:4], [], [""] * 6, *r[4:], [""] * 6, []],
    "repeated header": lambda r: [*r[:9], r[0], *r[9:]],
    "totals": lambda r: [*r, ["Total", "12", "9", "20", "7", "15"]],
    "remark": lambda r: [*r, [], ["Source: school office"]],
    "trailing commas": lambda r: [r[0], *([*row, ""] for row in r[1:])],
    "empty first column": lambda r: [["", *row] for row in r],
    "padding": lambda r: [[f" {cell} " for cell in row] for row in r],
    "no ID": lambda r: [row[1:] for row in r],
    "ID last": lambda r: [[*row[1:], row[0]] for row in r],
    "ID unnamed": lambda r: [["", *r[0][1:]], *r[1:]],
    "R's row names": lambda r: [r[0][1:], *r[1:]],
    "TRUE/FALSE": lambda r: recoded(r, "FALSE", "True", "NA"),
    "yes/no": lambda r: recoded(r, "No", "YES", "."),
    "1/2": lambda r: recoded(r, "1", "2", "9"),
    "floats": lambda r: recoded(r, "0.0", "1.000000e+00", "-99"),
    "long": long,
    "long, blanks left out": lambda r: [c for n, c in enumerate(long(r)) if c[2] or n <= 5],
    "long, other names": lambda r: long(r, ("Student ID", "Question", "Score")),
}


@pytest.mark.parametrize("change", SAME)
def test_other_ways_to_write_the_same_data(read, rows, truth, change):
    assert read(SAME[change](rows)).fingerprint == truth.fingerprint


@pytest.mark.parametrize("first", [0, 1])
def test_without_a_header_no_row_is_lost(read, rows, truth, first):
    np.testing.assert_array_equal(read([row[first:] for row in rows[1:]]).scores, truth.scores)


def test_items_named_by_numbers(read, refusal, rows, truth):
    rows = [list("12345"), *(row[1:] for row in rows[1:])]
    np.testing.assert_array_equal(read(rows).scores, truth.scores)
    letters = [list("ABC"), list("ABB"), list("CCA"), list("BAC"), list("ABB"), list("ABC")]
    assert "--header-row 1" in refusal(letters)


def test_shuffled_rows_and_columns_keep_their_labels(read, rows, truth):
    rows = beside(beside(rows, "female", "011"), "anger", map(str, range(11, 30)))
    rng = np.random.default_rng(1)
    shuffled = np.array(rows)[[0, *rng.permutation(30) + 1]][:, rng.permutation(8)]
    responses = read(shuffled.tolist())
    persons = [responses.persons.index(person) for person in truth.persons]
    items = [responses.items.index(item) for item in truth.items]
    assert responses.n_items == 5
    np.testing.assert_array_equal(responses.scores[persons][:, items], truth.scores)


def test_ids_stay_as_typed_and_in_order_with_a_person_who_answered_nothing(read):
    responses = read("id,q1,q2\n9,,\n007,1,0\n7,1,0\nNA,0,1\n1.50,,\n")
    assert responses.persons == ("9", "007", "7", "NA", "1.50")
    assert responses.answered.any(axis=1).tolist() == [False, True, True, True, False]


def test_without_ids_an_empty_row_keeps_its_place(read):
    assert read("q1,q2\n1,0\n,\n\n,1\n0,0\n").scores.tolist() == [[1, 0], [-1, -1], [-1, 1], [0, 0]]


def test_constant_and_unanswered_items_are_kept(read, rows):
    rows = beside(beside(beside(rows, "item6", "1"), "item7", "0"), "item8", [""])
    assert read(rows).scores[0, 5:].tolist() == [1, 0, -1]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("female", "01"),
        ("Sex", "12"),
        ("is_treated", "01"),
        ("passed", ["TRUE", "FALSE"]),
        ("school_id", "01"),
        ("total", "0123451"),
        ("weight", "1"),
        ("item1_rt", ["1.2", "3.5", "0.7"]),
        ("colour", ["red", "blue"]),
    ],
)
def test_a_covariate_is_never_an_item(read, rows, truth, name, values):
    responses = read(beside(rows, name, values))
    assert responses.fingerprint == truth.fingerprint
    assert responses.covariates[name][0] == values[0]
    assert any(name in note for note in responses.notes)


@pytest.mark.parametrize("name", ["smoker", "x1", "wave2", "item6_gender"])
def test_an_unfamiliar_binary_column_is_asked_about(read, refusal, rows, name):
    rows = beside(rows, name, "01")
    assert f"--covariate {name}" in refusal(rows)
    assert read(rows, covariate=name).n_items == 5
    assert read(rows, item=name).n_items == 6
    assert read(rows, item="item?", covariate="*", id="id").n_items == 5


@pytest.mark.parametrize("value", ["2", "l", "-1", "0.5"])
def test_an_odd_value_is_named_and_its_item_is_not_dropped(refusal, rows, value):
    rows[6][5] = value
    assert f"Row 7, item 'item5', holds '{value}'" in refusal(rows)
    assert f"Row 31, item 'item5', holds '{value}'" in refusal(long(rows))


def test_a_cell_beyond_the_header_is_named(refusal, rows):
    rows[6].append("1")
    assert "row 7" in refusal(rows)


def test_missing_codes_are_set_per_item(read, refusal):
    text = "q1,q2\n" + "0,1\n1,0\n" * 3 + "8,5\n9,6\n1,8\n"
    codes = {"q1": [8, 9], "q2": [5, 6]}
    assert "Row 10, item 'q2', holds '8'" in refusal(text, missing=codes)
    assert read(text, missing=codes, wrong="q2=8").scores[6:].tolist() == [
        [-1, -1],
        [-1, -1],
        [1, 0],
    ]


@pytest.mark.parametrize("code", ["8", "-1"])
def test_an_unfamiliar_code_is_asked_about_however_common(refusal, code):
    text = "q1,q2,q3\n" + f"{code},{code},1\n0,{code},{code}\n{code},1,{code}\n" * 3 + "1,0,0\n"
    assert f"--missing {code}" in refusal(text)


def test_omissions_and_reversal(read, rows, truth):
    expected = truth.scores.copy()
    expected[:, 1] = np.where(truth.answered[:, 1], 1 - expected[:, 1], -1)
    np.testing.assert_array_equal(read(rows, reverse="item2").scores, expected)
    np.testing.assert_array_equal(read(rows, reverse="item2", omitted="wrong").scores, expected > 0)


def test_one_may_be_the_right_answer_of_one_and_two(read, rows, truth):
    assert read(recoded(rows, "2", "1"), right=1).fingerprint == truth.fingerprint


def test_ticks_and_blanks_are_asked_about(read, refusal, rows, truth):
    rows = recoded(rows, "", "1")
    assert "--omitted wrong" in refusal(rows)
    np.testing.assert_array_equal(read(rows, omitted="wrong").scores, truth.scores == 1)


def test_a_scale_is_split_only_where_every_value_is_placed(read, refusal):
    text = "q1,q2\n1,2\n2,1\n3,4\n1,1\n2,2\n4,3\n"
    assert read(text).categories == (tuple("1234"),) * 2
    assert "'2'" in refusal(text, right=[3, 4])
    assert read(text, right=[3, 4], wrong=[1, 2]).scores[:, 0].tolist() == [0, 0, 1, 0, 0, 1]


def test_clashes_are_named(refusal, rows):
    assert "Rows 3 and 152 both hold the response of person '1' to item 'item2'" in refusal(
        [*long(rows), ["1", "item2", "0"]]
    )
    assert "'ITEM2'" in refusal([*long(rows), ["31", "ITEM2", "0"]])
    assert "Columns 3 and 7 are both named 'item2'" in refusal(beside(rows, "item2", "01"))
    assert "Rows 2 and 32 have the same ID, '1'" in refusal([*rows, rows[1]])


@pytest.mark.parametrize("header", ["school,pupil,q1,q2", "school,pupil,item,score"])
def test_school_and_pupil_together_can_be_the_id(read, refusal, header):
    cells = ["0,1"] if "q1" in header else ["q1,0", "q2,1"]
    text = "\n".join([header, *(f"{s},{p},{c}" for s in "AB" for p in "12" for c in cells)])
    assert "--id school --id pupil" in refusal(text)
    responses = read(text, id=["school", "pupil"])
    assert responses.persons == ("A/1", "A/2", "B/1", "B/2")
    assert responses.scores.tolist() == [[0, 1]] * 4


def test_a_long_file_keeps_what_is_constant_within_a_person(read):
    text = "id,item,sex,seconds,score\n2,a,f,3,1\n1,b,m,4,0\n2,b,f,5,0\n1,a,m,9,1\n"
    responses = read(text)
    assert responses.covariates.to_dict("list") == {"sex": ["f", "m"]}
    assert "'seconds'" in " ".join(responses.notes)


@pytest.mark.parametrize("name", ["freq", "N", "Anzahl"])
@pytest.mark.parametrize("separator", [",", ""])
def test_patterns_with_counts_are_never_32_persons(read, refusal, name, separator):
    patterns = list(itertools.product((0, 1), repeat=5))
    header = "q1,q2,q3,q4,q5" if separator else "pattern"
    lines = (f"{separator.join(map(str, p))},{n}" for n, p in enumerate(patterns))
    text = "\n".join([f"{header},{name}", *lines])
    options = {}
    if name == "Anzahl":
        assert "--count Anzahl" in refusal(text)
        options = {"count": name}
    np.testing.assert_array_equal(read(text, **options).scores, np.repeat(patterns, range(32), 0))


@pytest.mark.parametrize(("count", "message"), [("1.000", "whole number"), ("9" * 11, "limit")])
def test_bad_counts(refusal, count, message):
    assert message in refusal(f"q1,q2,count\n0,0,4\n0,1,{count}\n1,1,7\n")


def test_a_long_file_needs_three_columns(refusal):
    assert "three separate columns" in refusal("id,item\n7,0\n7,1\n8,0\n8,1\n")


@pytest.mark.parametrize("corner", ["item", ""])
def test_items_in_rows_are_turned_round_if_their_names_say_so(read, refusal, rows, truth, corner):
    turned = [list(row) for row in zip(*rows, strict=True)]
    turned[0][0] = corner
    assert read(turned).fingerprint == truth.fingerprint
    indented = [["AB"[n % 2] if n else "section", *row] for n, row in enumerate(turned)]
    assert "--transpose --header-row 2 (each row is an item)" in refusal(indented)
    assert read(indented, transpose=True, header_row=2).fingerprint == truth.fingerprint
    for row, name in zip(turned[1:], ["calm", "warm", "kind", "shy", "bold"], strict=True):
        row[0] = name
    assert "--transpose (each row is an item); or --no-transpose" in refusal(turned)
    np.testing.assert_array_equal(read(turned, transpose=True).scores, truth.scores)
    np.testing.assert_array_equal(read(turned, transpose=False).scores, truth.scores.T)


def test_unknown_options_and_columns(refusal, rows):
    assert "no option 'colour'" in refusal(rows, colour=1)
    assert "no column 'itme1'" in refusal(rows, ignore="itme1")
    assert "as item and as ignore" in refusal(rows, item="item1", ignore="item1")


@pytest.mark.parametrize(
    "change",
    [
        lambda r: beside(r, "a b", "01"),
        lambda r: [*r, ["31", "-1", "0", "1", "1", "1"]],
        lambda r: [*r, r[1]],
        lambda r: recoded(r, "F", "T"),
        lambda r: long(r, ("wer", "was", "wie")),
        lambda r: [*long(r), ["1", "item2", "0"]],
    ],
)
def test_each_option_in_a_refusal_settles_it_on_the_command_line(write, rows, change):
    path = write(change(rows))

    @click.command()
    @reading_options
    def command(reading):
        read_responses(path, **reading)

    with pytest.raises(OpenQuestion) as asked:
        read_responses(path)
    (question,) = asked.value.questions
    assert question.choices
    for choice in question.choices:
        assert choice.flags in str(asked.value)
        assert CliRunner().invoke(command, shlex.split(choice.flags)).exception is None
