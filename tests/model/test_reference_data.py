"""Public tables, posted as they are, against certified and published answers."""

import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx

from tests.oracles import assert_like_statsmodels, mse

NIST = ["norris", "pontius", "noint1", "noint2", "filip", "longley"]
NIST += [f"wampler{number}" for number in range(1, 6)]


def digits(value, certified):
    error = abs(Decimal(value) / Decimal(certified) - 1)
    return -error.log10() if error else 16


@pytest.mark.parametrize("name", NIST)
def test_nist_certified_values(api, reference_data, name):
    truth = json.loads((reference_data / "nist/certified.json").read_text())[name]
    api.train(
        reference_data / f"nist/{name}.csv", degree=truth["degree"], intercept=truth["intercept"]
    )
    summary = api.get("/summary")
    rows = list(zip(summary["terms"], truth["coefficients"], truth["std_errors"], strict=True))
    assert min(digits(term["estimate"], value) for term, value, _ in rows) >= 12
    spreads = [(term["std_error"], error) for term, _, error in rows]
    for value, certified in [*spreads, (summary["sigma"], truth["residual_sd"])]:
        assert digits(value, certified) >= 10 if float(certified) else value < 1e-8


def test_the_classic_descent_exercise(api, reference_data):
    model = api.train(
        reference_data / "stanford/ex1data1.txt",
        method="gradient_descent",
        learning_rate=0.01,
        iterations=1500,
        scaling="none",
        test_size=0,
    )
    assert [model["intercept"], model["coefficients"]["x1"]] == approx(
        [-3.630291, 1.166362], abs=1e-6
    )
    assert not model["converged"]
    cost = api.get("/cost-curve")["cost"]
    assert cost[0] == approx(32.072734, abs=1e-6)
    assert (np.diff(cost) <= 0).all()
    assert api.get("/cost-surface", theta=[-1, 2])["cost"] == approx(54.242455, abs=1e-6)


@pytest.mark.parametrize("method", ["normal_equation", "gradient_descent"])
def test_the_classic_house_price(api, reference_data, method):
    api.train(reference_data / "stanford/ex1data2.txt", method=method)
    assert api.predict([[1650, 3]])["predictions"] == approx([293081.464335], abs=1e-3)


GDP, BIKES = "API_NY.GDP.PCAP.CD_DS2_en_csv_v2.csv", "Rented Bike Count"
AMES = ["Gr Liv Area", "Lot Frontage", "Neighborhood", "Alley", "Sale Type"]
AIR = {"features": ["CO(GT)", "T", "RH"], "missing_values": -200}
COMPLETE = {"missing": "drop"}  # the errors are statsmodels', which fills no gaps


@pytest.mark.parametrize(
    ("file", "target", "options", "rows", "error"),
    [
        ("insurance.csv", "charges", {}, 1338, 36_501_893),
        ("winequality-red.csv", "quality", {}, 1599, 0.41676717),
        ("Advertising.csv", "Sales", {}, 200, 2.7841263),
        ("Auto.csv", "mpg", COMPLETE, 392, 10.8474809),
        ("AirQualityUCI.csv", "C6H6(GT)", AIR | COMPLETE, 7344, 5.7745504),
        (GDP, "2015", {"features": ["2013", "2014"]}, 216, 2881809.7),
        ("SeoulBikeData.csv", BIKES, {}, 8760, 187005.22),
        ("SeoulBikeData.csv", BIKES, {"features": ["Date", "Temperature(°C)"]}, 8760, 294780.62),
        ("ENB2012_data.xlsx", "Y1", {"ignore": "Y2"}, 768, 8.5205344),
        ("AmesHousing.txt", "SalePrice", {"features": AMES} | COMPLETE, 2440, 1.61588246e9),
    ],
)
def test_real_files_give_known_errors(api, reference_data, file, target, options, rows, error):
    api.train(reference_data / "real" / file, target=target, **options)
    scored = api.post("/evaluate", reference_data / "real" / file)
    assert (scored["rows"], scored["mse"]) == (rows, approx(error, rel=5e-8))


@pytest.mark.parametrize("method", ["normal_equation", "ridge", "lasso"])
@pytest.mark.parametrize(("file", "target"), [(GDP, "2015"), ("AmesHousing.txt", "SalePrice")])
def test_wide_untidy_files_train_on_the_target_alone(api, reference_data, file, target, method):
    api.train(reference_data / "real" / file, target=target, method=method)
    assert api.post("/evaluate", reference_data / "real" / file)["r2"] > 0.85


def test_an_unshuffled_hold_out_is_the_last_rows(api, reference_data):
    frame = pd.read_csv(reference_data / "real/insurance.csv")
    x = sm.add_constant(pd.get_dummies(frame.drop(columns="charges"), drop_first=True, dtype=float))
    fitted = sm.OLS(frame.charges[:1071], x[:1071]).fit().predict(x)
    model = api.train(frame, target="charges", shuffle=False)
    assert model["train"]["mse"] == approx(mse(fitted[:1071], frame.charges[:1071]), rel=1e-11)
    assert model["test"]["mse"] == approx(mse(fitted[1071:], frame.charges[1071:]), rel=1e-11)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("file", "delimiter", "target"),
    [("insurance.csv", ",", "charges"), ("winequality-red.csv", ";", "quality")],
)
def test_statistics_agree_with_statsmodels(api, reference_data, file, delimiter, target, weighted):
    frame = pd.read_csv(reference_data / "real" / file, sep=delimiter)
    assert_like_statsmodels(api, frame.rename(columns={target: "y"}), weighted)
