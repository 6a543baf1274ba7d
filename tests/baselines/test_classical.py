import jax
import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize

from hrrpjax import ProfileSet, baselines


def rows(seed, classes):
    rng, labels = np.random.default_rng(seed), np.arange(30) % classes
    profiles = np.eye(24)[6 * labels + 4] + rng.rayleigh(0.1, (30, 24))
    return ProfileSet(normalize(profiles), labels, tuple("abc"[:classes]))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("method", [baselines.svm, baselines.knn])
def test_the_best_score_names_the_class(method, classes):
    found = method(jax.random.key(0), rows(0, classes))(rows(1, classes).profiles)
    assert found.scores.argmax(1).tolist() == rows(1, classes).labels.tolist()


def test_knn_is_scikit_learns():
    data, queries = rows(0, 3), normalize(np.random.default_rng(2).random((50, 24)))
    peer = KNeighborsClassifier(1).fit(data.profiles, data.labels).predict(queries)
    assert (
        baselines.knn(jax.random.key(0), data)(queries).scores.argmax(1).tolist() == peer.tolist()
    )
