"""The paper's two ways to add transfused windows. They run within a fit, so a test fold never sees them."""

from dataclasses import replace

import numpy as np

from xlcalc.fitting.data import Data

METHODS = {"none": "", "noise": "Gaussian noise", "smote": "k-means SMOTE"}
_NOISE = 0.1  # of each feature's SD among the transfused
_NEIGHBOURS = 2
_CLUSTERS = 8


def upsampled(data: Data, method: str, seed: int) -> Data:
    """With as many transfused windows as others. The made-up ones come last, as patient -1."""
    transfused = int(data.y.sum())
    wanted = len(data) - 2 * transfused
    if method == "none" or wanted <= 0 or transfused <= _NEIGHBOURS:
        return data
    x = np.where(np.isnan(data.x), np.ma.median(np.ma.masked_invalid(data.x), axis=0).filled(0), data.x)
    added = _smote(x, data.y, seed) if method == "smote" else _noisy(x[data.y == 1], wanted, seed)
    return replace(
        data,
        x=np.concatenate([data.x, added.astype(data.x.dtype)]),
        y=np.append(data.y, np.ones(len(added))),
        patients=np.append(data.patients, np.full(len(added), -1)),
        dates=None,
    )


def _noisy(transfused: np.ndarray, wanted: int, seed: int) -> np.ndarray:
    random = np.random.default_rng(seed)
    copies = random.choice(transfused, wanted)
    return copies + random.normal(0, _NOISE, copies.shape) * transfused.std(axis=0)


def _smote(x: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    from imblearn.over_sampling import SMOTE, KMeansSMOTE

    centre, spread = x.mean(axis=0, dtype=float), x.std(axis=0, dtype=float)
    scaled = (x - centre) / np.where(spread, spread, 1)
    # By default a cluster must be half transfused, which none is at a few percent; and the density
    # is raised to a power that overflows with this many features.
    clustered = KMeansSMOTE(
        k_neighbors=_NEIGHBOURS,
        kmeans_estimator=_CLUSTERS,
        cluster_balance_threshold=float(y.mean()),
        density_exponent=2,
        random_state=seed,
    )
    try:
        resampled, _ = clustered.fit_resample(scaled, y)
    except (RuntimeError, ValueError):  # no cluster holds enough different transfused windows
        resampled, _ = SMOTE(k_neighbors=_NEIGHBOURS, random_state=seed).fit_resample(scaled, y)
    return resampled[len(x) :] * spread + centre
