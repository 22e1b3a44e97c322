"""Gradient boosting at its defaults. Only what prints or writes logs is turned off."""

import pandas as pd
from catboost import CatBoostRegressor
from interpret.glassbox import ExplainableBoostingRegressor
from lightgbm import LGBMRegressor

from benchmarks.peers.scripts import Predictor


def lightgbm(frame: pd.DataFrame) -> Predictor:
    return LGBMRegressor(verbose=-1).fit(frame.drop(columns="y"), frame["y"]).predict


def catboost(frame: pd.DataFrame) -> Predictor:
    categories = list(frame.select_dtypes("category"))

    def coded(x: pd.DataFrame) -> pd.DataFrame:
        """It takes no gap in a category, so a gap becomes a code like any other."""
        return x.assign(**{name: x[name].cat.codes for name in categories})

    model = CatBoostRegressor(cat_features=categories, verbose=False, allow_writing_files=False)
    model.fit(coded(frame.drop(columns="y")), frame["y"])
    return lambda x: model.predict(coded(x))


def ebm(frame: pd.DataFrame) -> Predictor:
    return ExplainableBoostingRegressor().fit(frame.drop(columns="y"), frame["y"]).predict
