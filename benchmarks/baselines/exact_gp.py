"""The paper's hybrid with scikit-learn's exact Gaussian processes, their kernels tuned as by default."""

from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def fit(x, units):
    kernel = 1.0 * RBF(x.shape[1] ** 0.5)
    classifier = make_pipeline(StandardScaler(), GaussianProcessClassifier(kernel))
    regressor = make_pipeline(
        StandardScaler(), GaussianProcessRegressor(kernel + WhiteKernel(), normalize_y=True)
    )
    return classifier.fit(x, units >= 4), regressor.fit(x[units < 4], units[units < 4])
