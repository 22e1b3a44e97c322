import pytest

from fitline.errors import FitlineError
from fitline.options import Fitting, TrainOptions, parse
from tests.oracles import FIVE


def refusal(query, body={}):  # noqa: B006
    with pytest.raises(FitlineError) as caught:
        parse(TrainOptions, [pair.split("=") for pair in query.split("&") if pair], body)
    return caught.value


@pytest.mark.parametrize(
    ("query", "code", "words"),
    [
        ("degre=2", "unknown_option", ["degre", "degree"]),
        ("alpha=1", "unknown_option", ["l2", "l1", "learning_rate"]),
        ("lambda=1", "unknown_option", ["l2", "l1", "learning_rate"]),
        ("degree=2&degree=3", "conflicting_option", ["degree"]),
        ("l2=1", "unused_option", ["l2", "ridge"]),
        ("method=ridge&l1=auto", "unused_option", ["l1", "lasso"]),
        ("method=lasso&iterations=0", "unused_option", ["iterations", "gradient_descent"]),
        ("max_degree=4", "unused_option", ["degree=auto"]),
        ("degree=31", "invalid_option", ["degree", "30"]),
        ("method=ridge&l2=NaN", "invalid_option", ["l2"]),
        ("method=ridge&l2=1_000", "invalid_option", ["l2"]),
        ("test_size=1", "invalid_option", ["test_size"]),
        ("folds=1", "invalid_option", ["folds"]),
        ("max_levels=0", "invalid_option", ["max_levels"]),
        ("model=../x", "invalid_option", ["model"]),
        ("model=x\n", "invalid_option", ["model"]),
    ],
)
def test_a_bad_option_is_named_with_the_way_out(query, code, words):
    error = refusal(query)
    assert error.code == code
    assert all(word in error.detail for word in words)


def test_query_and_body_may_agree_but_not_differ():
    query = [("degree", "2"), ("features", "a"), ("features", "b")]
    options = parse(TrainOptions, query, {"degree": 2, "features": ["a", "b"], "ignore": 2015})
    assert (options.degree, options.features, options.ignore) == (2, ["a", "b"], ["2015"])
    assert refusal("degree=2", {"degree": 3}).code == "conflicting_option"
    assert refusal("", {"features": []}).code == "invalid_option"
    assert refusal("", {"degree": True}).code == "invalid_option"


@pytest.mark.parametrize("method", ["normal_equation", "ridge", "lasso"])
def test_resolved_options_train_the_same_model_again(api, method):
    first = api.train(FIVE, method=method, degree="auto")
    assert first["options"].keys() == Fitting.model_fields.keys()
    body = first["options"] | {"model": api.model, "data": FIVE}
    again = api.http.post("/train", json=body).raise_for_status().json()
    assert again["coefficients"] == pytest.approx(first["coefficients"])
