import io
import json
import pickle

import pandas as pd
import pytest

from fitline import Client
from tests.client.test_client import HOUSES

ROWS = {"area": [1650, 99999], "bedrooms": [3, None], "age": 20, "city": ["Oslo", "Paris"]}


@pytest.fixture
def client(server, api):
    api.train(HOUSES, target="price", method="ridge")
    with Client(server.url) as client:
        yield client


def test_notes_and_reports_are_read_by_attribute_or_by_key(client, api):
    notes = client.predict(ROWS, model=api.model).notes
    assert json.loads(json.dumps(notes)) == notes == api.predict(ROWS)["notes"]
    assert [(note.code, note.rows) for note in notes] == [(n["code"], n["rows"]) for n in notes]
    trained = pickle.loads(pickle.dumps(client.describe(api.model)))
    assert (trained.table.format, trained.table.sheet) == ("csv", None)
    assert trained.table.columns[0].name == trained.table["columns"][0]["name"] == "area"
    assert not hasattr(notes[0], "cod")
    assert trained.cross_validation.rmse == pytest.approx(trained.cross_validation.mse**0.5)


def test_predictions_as_a_frame_are_the_csv_reply(client, api):
    options = {"model": api.model, "interval": 0.9, "explain": True}
    csv = pd.read_csv(io.BytesIO(b"".join(client.predict_csv(ROWS, **options))))
    frame = client.predict(ROWS, **options).to_pandas()
    for table in (csv, frame):
        table["notes"] = [sorted(codes.split()) for codes in table["notes"].fillna("")]
    pd.testing.assert_frame_equal(frame, csv)


def test_every_result_converts_to_both_kinds_of_frame(client, api):
    named = {"model": api.model}
    expected = [
        (client.describe(api.model), "coefficient", 7),
        (client.summary(**named), "std_error", 7),
        (client.evaluate(**named), "rmse", 3),
        (client.evaluate(HOUSES, **named), "mae", 1),
        (client.residuals(HOUSES, **named), "fitted", 200),
        (client.cost_curve(iterations=3, **named), "cost", 4),
        (client.cost_surface(points=3, **named), "cost", 9),
        (client.learning_curve(**named), "test_mse", 5),
        (client.effects(limit=2, **named), "effect", 41 + 3),
        (client.drift(HOUSES, **named), "drifted", 4),
        (client.versions(api.model), "live", 1),
        (client.preview(HOUSES), "city", 5),
    ]
    for result, column, rows in expected:
        assert len(result.to_pandas()[column]) == len(result.to_polars()[column]) == rows
