"""Recognisers with no network."""

import jax
import numpy as np
from sklearn.svm import SVC

from hrrpjax.data import Classifier, ProfileSet, Scored


def svm(key: jax.Array, data: ProfileSet, penalty: float = 10.0, gamma: float = 20.0) -> Classifier:
    """An SVM for each pair of classes, with the kernel `exp(-gamma |x - y|²)`."""
    machine = SVC(C=penalty, gamma=gamma).fit(data.profiles, data.labels)

    def classify(profiles: np.ndarray) -> Scored:
        votes = machine.decision_function(profiles)
        return Scored(np.stack([-votes, votes], 1) if votes.ndim == 1 else votes)

    return classify


def knn(key: jax.Array, data: ProfileSet) -> Classifier:
    """The nearest training row. On the tuning sector, more neighbours did worse."""
    return template_matching(key, data, reach=0)


def template_matching(key: jax.Array, data: ProfileSet, reach: int = 4) -> Classifier:
    """The best correlation with any training row of a class, over shifts of up to `reach` cells.

    >>> data = ProfileSet(np.array([[1.0, 0, 0, 0], [0.6, 0.8, 0, 0]]), np.arange(2), ("a", "b"))
    >>> template_matching(jax.random.key(0), data, 1)(np.array([[0, 0.6, 0.8, 0]])).scores.tolist()
    [[0.6, 1.0]]
    """
    labels, names = data.labelled()

    def classify(profiles: np.ndarray) -> Scored:
        best = np.zeros((len(profiles), len(data)))
        for shift in range(-reach, reach + 1):
            best = np.maximum(best, np.roll(profiles, shift, 1) @ data.profiles.T)
        return Scored(np.stack([best[:, labels == x].max(1) for x in range(len(names))], 1))

    return classify
