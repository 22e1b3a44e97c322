import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest

import fitline
from fitline.model.serialisation import SCHEMA
from fitline.store import model_file
from tests.oracles import FIVE, table


@pytest.mark.parametrize("kind", SCHEMA)
def test_the_schema_lists_every_field(kind):
    cls, listed = SCHEMA[kind]
    own = getattr(cls, "_fields", None) or [field.name for field in dataclasses.fields(cls)]
    assert set(listed.split()) == set(own)


def test_a_record_from_before_a_field_existed_gets_its_default(tmp_path):
    fitline.fit(FIVE).save(path := tmp_path / "model.joblib")
    document = model_file.decode(path.read_bytes(), "")
    served = pickle.loads(document["served"])
    del served["variables"]["features"][0]["local"]
    path.write_bytes(model_file.encode(document | {"served": pickle.dumps(served)}))
    assert fitline.load(path).predict({"x": 6}).predictions == pytest.approx([5.8])


def test_a_saved_model_keeps_its_curves_and_learns_on(tmp_path):
    model = fitline.fit(table(city=True), method="gradient_descent", degree="auto", max_degree=3)
    model.save(tmp_path / "model.joblib")
    loaded, more = fitline.load(tmp_path / "model.joblib"), table(30, seed=1, city=True)
    assert (loaded.cost_curve(), loaded.degree_curve()) == (
        model.cost_curve(),
        model.degree_curve(),
    )
    assert loaded.update(more).coefficients == pytest.approx(model.update(more).coefficients)


def test_a_files_size_follows_the_degree_that_was_chosen(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 6)), columns=[*"abcdey"])
    model = fitline.fit(frame.eval("y = y + a * b"), degree="auto", max_degree=6)
    model.save(path := tmp_path / "model.joblib")
    assert model.options.degree == 2
    assert path.stat().st_size < 300_000  # summaries of degree 6 would take 8 MB
    assert fitline.load(path).degree_curve().degrees == [0, 1, 2, 3, 4]


def test_a_huge_pool_is_not_listed_and_takes_any_new_level(tmp_path):
    names = [f"rare {n}" for n in range(30_000)] + ["common"] * 100
    data = {"k": names, "y": [1] * 30_000 + [5] * 100}
    fitline.fit(data, categorical="k", max_levels=1).save(path := tmp_path / "model.joblib")
    assert path.stat().st_size < 500_000
    answer = fitline.load(path).predict({"k": ["common", "rare 7", "new"]})
    assert (answer.predictions, answer.notes) == (pytest.approx([5, 1, 1]), [])
