"""The scikit-learn models that the peers serve."""

import numpy as np
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures


class WithIntervals:
    """Least squares whose predictions are rows of (value, lower, upper), at 95%."""

    def fit(self, x: np.ndarray, y: np.ndarray) -> "WithIntervals":
        self.model = LinearRegression().fit(x, y)
        self.rows, self.center = len(x), x.mean(axis=0)
        self.inverse = np.linalg.inv((x - self.center).T @ (x - self.center))
        freedom = len(x) - x.shape[1] - 1
        variance = np.sum((y - self.model.predict(x)) ** 2) / freedom
        self.width = stats.t.ppf(0.975, freedom) * np.sqrt(variance)
        return self

    def predict(self, x: np.ndarray) -> np.ndarray:
        value, centred = self.model.predict(x), x - self.center
        leverage = 1 / self.rows + np.einsum("ij,ij->i", centred @ self.inverse, centred)
        half = self.width * np.sqrt(1 + leverage)
        return np.column_stack([value, value - half, value + half])


def cubic():
    return make_pipeline(PolynomialFeatures(3, include_bias=False), LinearRegression())


def with_city():
    city = OneHotEncoder(drop="first", sparse_output=False), ["city"]
    return make_pipeline(make_column_transformer(city, remainder="passthrough"), LinearRegression())
