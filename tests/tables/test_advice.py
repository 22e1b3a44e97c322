"""A refusal's advice works, and harms no other column."""

import re

import pytest

from fitline.errors import FitlineError
from tests.tables.samples import read, refusal, survey

FUELS = ["Petrol", "Diesel"] * 15
OPTION = re.compile(r"[Ss]et (\w+)(?:=(\w+)| to (?:the number of one|'(.)'|(true)))")


def file(cells, delimiter=",", end=""):
    """`x` is these cells over and over. The other columns are what careless advice would harm."""
    lines = [["x", "fuel", "change", "sold", "y"]]
    for row, fuel in enumerate(FUELS):
        cell = cells[row] if row < len(cells) else cells[-1].replace("7", str(row % 6 + 1))
        lines.append(
            [
                f'"{cell}"',
                fuel,
                f"{row},5" if delimiter == ";" else f"{row}.5",
                "1/13/1970",
                str(row),
            ]
        )
    return "\n".join(map(delimiter.join, lines)) + end


def followed(body):
    """What is read once the first way out of each refusal is taken, and the options it took."""
    options = {}
    for _ in range(3):
        try:
            return read(body, features=["x", "fuel", "change", "sold"], **options), options
        except FitlineError as error:
            name, *choices = OPTION.search(error.detail).groups()
            options[name] = next(filter(None, choices), 1)
    raise AssertionError(options)


@pytest.mark.parametrize(
    ("body", "advice", "first"),
    [
        (file(["Petrol", "17"]), {"strays": "gap"}, None),
        (file(["85.1 p", "17.25"]), {"strays": "number"}, 85.1),
        (file(["3", *(f"{i}.5 p" for i in range(29))]), {"strays": "number"}, 3),
        (file(["inf", "17"]), {"strays": "gap"}, None),
        (file(["€5", "$17"]), {"strays": "gap"}, None),
        (file(["0,000", "554", "17,000"]), {"strays": "gap"}, None),
        (file(["3.5", "17,25"], ";"), {"strays": "gap"}, None),
        (file(["Diesel", "1970-01-17"]), {"strays": "gap"}, None),
        (file(["01/13/1970", "17/01/1970", "27/01/1970"]), {"strays": "gap"}, None),
        (file(["02/01/1970", "07/01/1970"]), {"day_first": "true"}, 1),
        (file(["1", "17"], end="\n\nOther\nx,y\n1,2\n3,4\n"), {"section": 1}, 1),
    ],
    ids=range(11),
)
def test_following_the_advice_reads_the_file(body, advice, first):
    columns, options = followed(body)
    assert (options, columns["x"][0]) == (advice, first)
    assert None not in columns["x"][1:]
    assert (columns["fuel"], columns["sold"]) == (FUELS, [12] * 30)
    assert columns["change"] == [row + 0.5 for row in range(30)]


def test_a_target_of_words_is_not_told_to_make_them_gaps():
    detail = refusal(survey, file(["1", "7"]), target="fuel").detail
    assert "strays" not in detail
    assert "Name another" in detail
