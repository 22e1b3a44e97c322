import numpy as np
import pandas as pd
import pytest
from pytest import approx

import fitline
from fitline import FitlineError
from tests.oracles import table


def coded(value, column="a", rows=(3, 40, 77), size=120):
    frame = table(size)
    frame.loc[list(rows), column] = value
    return frame


def refusal(call, *data, **options):
    with pytest.raises(FitlineError) as caught:
        call(*data, **options)
    assert caught.value.code == "suspected_gap_code"
    return caught.value


@pytest.mark.parametrize("column", ["a", "y"])
@pytest.mark.parametrize("value", ["-999", "-200", "-99", "-9999.9", "9999", "99999"])
def test_a_plain_code_is_refused_with_advice_that_works(value, column):
    error = refusal(fitline.fit, coded(float(value), column))
    assert error.facts == {"column": column, "value": value, "row": 3}
    assert f"missing_values={value}" in error.detail
    mended = fitline.fit(coded(float(value), column), missing_values=value)
    assert mended.coefficients == approx(fitline.fit(coded(np.nan, column)).coefficients)


@pytest.mark.parametrize("method", ["ridge", "auto"])
def test_a_code_is_refused_under_any_method_and_in_most_of_a_column(method):
    refusal(fitline.fit, coded(-200, rows=range(100)), method=method)
    refusal(fitline.fit, coded(-200), method=method)


def test_minus_999_is_a_code_among_positive_values_of_any_size():
    prices = table().eval("a = a * 10_000")
    prices.loc[[3, 40], "a"] = -999
    refusal(fitline.fit, prices)


@pytest.mark.parametrize("typed", ["-999%", "-99,9"])
def test_the_value_is_given_as_it_is_typed(tmp_path, typed):
    unit = "%" * typed.endswith("%")
    lines = [f"{i % 17},5{unit};{i}" if i % 9 else f"{typed};{i}" for i in range(50)]
    (tmp_path / "t.csv").write_text("\n".join(["x;y", *lines]))
    value = refusal(fitline.fit, tmp_path / "t.csv").facts["value"]
    assert value == typed
    assert fitline.fit(tmp_path / "t.csv", missing_values=value).inputs[0].low > 0


@pytest.mark.parametrize(
    "values",
    [
        [-100, 0, 100],
        [-9, -3, 0, 3, 9],
        [9.99, 19.99, 99.99],
        [0, 99],
        [*range(0, 1000, 37), 999],
        [*range(-200, 201, 25)],
        [-100, *range(-25, 60, 5)],
        [-100, *range(0, 50_000, 1000)],
    ],
    ids=str,
)
def test_round_values_of_a_scale_are_not_refused(values):
    x = np.tile(values, 10)
    model = fitline.fit({"x": x, "y": np.random.default_rng(0).normal(size=len(x))})
    assert model.inputs[0].low == min(values)


@pytest.mark.parametrize("frame", [coded(-999, rows=[3]), coded(999, "y")])
def test_a_code_that_is_not_plain_is_only_an_outlier(frame):
    frame.loc[frame.y < 999, "y"] *= 10
    note = fitline.fit(frame).notes[0]
    assert (note.code, note.rows[0]) == ("outlier", 3)


def test_keep_is_remembered_and_an_accepted_value_is_never_refused(api):
    assert api.train(coded(-999), gap_codes="keep")["options"]["gap_codes"] == "keep"
    assert api.post("/update", coded(-9999, "y"))["options"]["gap_codes"] == "keep"
    once = fitline.fit(coded(-999, "y", rows=[5]))
    assert once.update(coded(-999, "y")).rows.used == 240


def test_an_update_is_judged_beside_the_earlier_rows(api):
    api.train(table())
    rows = coded(-999, rows=[0, 1])[:2].to_dict("records")
    reply = api.http.post("/update", params={"model": api.model}, json=rows)
    assert (reply.status_code, reply.json()["value"]) == (422, "-999")
    kept = api.post("/update", pd.DataFrame(rows), gap_codes="keep")
    assert (kept["version"], kept["options"]["gap_codes"]) == (2, "keep")


def test_a_code_is_found_beyond_the_sample():
    x = np.random.default_rng(0).normal(size=(2, 300_000))
    x[0, [100_001, 200_002]] = -999
    assert refusal(fitline.fit, {"x": x[0], "y": x[1]}).facts["row"] == 100_001


def test_real_files_with_codes_are_refused(reference_data):
    air, gas = "real/AirQualityUCI.csv", reference_data / "untidy/sentinel_no_note.csv"
    assert refusal(fitline.fit, reference_data / air, target="C6H6(GT)").facts["value"] == "-200"
    assert refusal(fitline.fit, gas, target="gas").facts["line"] == 6
    model = fitline.fit(gas, target="gas", missing_values=-999)
    assert model.coefficients["temp"] == approx(0.2102337, rel=1e-6)
