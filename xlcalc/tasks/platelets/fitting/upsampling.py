"""The paper's two ways to add transfused windows. They run within a fit, so a test fold never sees them."""

from dataclasses import replace

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler

from xlcalc.fitting.data import Data

METHODS = {"none": "", "noise": "Gaussian noise", "smote": "k-means SMOTE"}
_NOISE = 0.1  # of each feature's SD among the transfused
_NEIGHBOURS = 2
_CLUSTERS = 8


def upsampled(data: Data, method: str, seed: int) -> Data:
    """With as many transfused windows as others. The made-up ones come last, as patient -1."""
    if method == "none" or not _NEIGHBOURS < data.y.sum() < len(data) / 2:
        return data
    filled = SimpleImputer(strategy="median", keep_empty_features=True).fit_transform(data.x)
    # In single precision, rounding would let a tree tell the made-up windows from real ones.
    x = (scaler := StandardScaler()).fit_transform(filled.astype(float))
    added = scaler.inverse_transform((_smote if method == "smote" else _noisy)(x, data.y, seed))
    x, y = np.concatenate([data.x, added], dtype=data.x.dtype), np.append(data.y, np.ones(len(added)))
    return replace(data, x=x, y=y, patients=np.append(data.patients, np.full(len(added), -1)), dates=None)


def _noisy(x: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    random, transfused = np.random.default_rng(seed), x[y == 1]
    copies = random.choice(transfused, len(x) - 2 * len(transfused))
    return copies + random.normal(0, _NOISE, copies.shape) * transfused.std(axis=0)


def _smote(x: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    from imblearn.over_sampling import SMOTE, KMeansSMOTE

    shared = {"k_neighbors": _NEIGHBOURS, "random_state": seed}
    # By default a cluster must be half transfused, which none is at a few percent; and the density
    # is raised to a power that overflows with this many features.
    own = {"kmeans_estimator": _CLUSTERS, "cluster_balance_threshold": float(y.mean()), "density_exponent": 2}
    try:
        return KMeansSMOTE(**shared, **own).fit_resample(x, y)[0][len(x) :]
    except (RuntimeError, ValueError):  # no cluster holds enough different transfused windows
        return SMOTE(**shared).fit_resample(x, y)[0][len(x) :]
