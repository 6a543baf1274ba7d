"""Any method as a scikit-learn classifier."""

from typing import Any, Self

import jax
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from hrrpjax.data import Method, ProfileSet
from hrrpjax.recognition.fitting import fit
from hrrpjax.recognition.prediction import predict


class ProfileClassifier(ClassifierMixin, BaseEstimator):
    """`fit` and `predict` for `Pipeline`, `cross_val_score` and `GridSearchCV`.

    `X` is `(rows, cells)`, magnitudes or complex, at any gain and with its targets anywhere.

    Attributes:
        method: a name in `METHODS`, or a function such as those.
        settings: the method's keywords, such as `{"penalty": 3.0}` for `svm`.
        folds: of the calibration. With 0 there is one fit, which will do to compare accuracies.
        random_state: the seed.
        classes_: after `fit`, the labels in the order of `predict_proba`'s columns.
        recogniser_: after `fit`, the `Recogniser`, whose class names are indices of `classes_`.
    """

    def __init__(
        self,
        method: str | Method = "kernel",
        settings: dict[str, Any] | None = None,
        folds: int | None = None,
        random_state: int = 0,
    ) -> None:
        """Only keep the settings, as scikit-learn asks."""
        self.method, self.settings = method, settings
        self.folds, self.random_state = folds, random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the labels `y` `(rows,)`, of any type."""
        check_classification_targets(y)
        classes, labels = np.unique(np.ravel(y), return_inverse=True)
        data = ProfileSet(np.asarray(X), labels, tuple(map(str, range(len(classes)))))
        key, settings = jax.random.key(self.random_state), self.settings or {}
        self.recogniser_ = fit(key, data, method=self.method, folds=self.folds, **settings)
        self.classes_, self.n_features_in_ = classes, data.profiles.shape[1]
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The calibrated probabilities `(rows, classes)`."""
        check_is_fitted(self)
        # `X` is like the training rows by scikit-learn's contract, so nothing is left to assume.
        data = ProfileSet(np.asarray(X), range_spacing_m=1.0, scale="amplitude")
        return predict(self.recogniser_, data).probabilities

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likeliest label `(rows,)` of each profile."""
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]
