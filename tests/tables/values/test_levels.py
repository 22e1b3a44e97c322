import json

import numpy as np
import pytest

from fitline.limits import Limits
from fitline.tables import Column, Levels, Schema, Upload, from_columns, unpack
from tests.tables.samples import again, codes, column, read, table, unbatch, values


def test_full_width_letters_and_a_final_stop_make_no_new_level():
    dataset = column(["Oslo", "Oslo", "\uff2f\uff53\uff4c\uff4f", "Oslo.", "m²", "m2"])
    assert (dataset.columns[0].levels, codes(dataset)) == (("Oslo", "m2", "m²"), ["levels_merged"])


def test_levels_that_a_stored_model_keeps_apart_stay_apart():
    levels = Levels(["Inc", "Inc."])
    assert [levels.name("Inc"), levels.name("Inc.")] == ["Inc", "Inc."]


@pytest.mark.parametrize("pair", [("true", "false"), ("Yes", "No"), ("Y", "N")])
def test_yes_and_no_are_known_in_any_spelling(pair):
    sent = {"X": [1, 0, True, False, "1", "no", "TRUE", 0.0]}
    assert values(again(column(pair * 2), sent))["x"] == list(pair * 4)


def test_codes_past_64_bits_stay_distinct():
    long = [10**24 + 1, 10**24 + 2, -(2**63) - 1]
    records = [{"c": code, "x": 0.12345678901234567, "y": 1} for code in long]
    assert read(records, categorical=["c"])["c"] == list(map(str, long))
    assert read(records)["c"] == list(map(float, long))
    posted = unpack(Upload(json.dumps(records).encode()), Limits())
    assert posted.plain(Schema([Column("c", "category", ("1",))])) is None


def test_a_32_bit_code_is_the_level_that_was_typed():
    model = column(["0.3", "0.1"], categorical=["x"]).columns[:1]
    sent = from_columns({"x": np.array([0.3, 0.1], np.float32)}, Limits())
    assert values(sent.conform(model))["x"] == ["0.3", "0.1"]


def test_a_prediction_never_goes_through_all_the_levels(monkeypatch):
    wide = Column("c", "category", tuple(f"level {i}" for i in range(5000)))
    schema, built, build = Schema([wide]), [], Levels.__init__

    def counting(self, levels):
        build(self, levels)
        built.append(len(self.codes))

    monkeypatch.setattr(Levels, "__init__", counting)
    batch = schema.batch([{"c": "LEVEL 7"}, {"c": "new"}])
    assert unbatch([wide], batch) == {"c": ["level 7", "new"]}
    assert len(batch.labels[0].names) == 2
    assert values(table("c\nlevel 7\nnew\n", missing_values=["?"]).conform([wide])) == {
        "c": ["level 7", "new"]
    }
    assert max(built) < 10
    assert schema.batch([{"c": f"new {i}"} for i in range(5000)]) is None
