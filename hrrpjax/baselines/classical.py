"""Recognisers with no network. They take simulated rows as if those were measured."""

import types

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from scipy.spatial import distance

from hrrpjax.baselines.tasks import pool
from hrrpjax.data import Classifier, ProfileSet, Scored

_GAMMA_ROWS = 1024  # the most between which distances are taken


class SvmClassifier(struct.PyTreeNode):
    """A one-against-one SVM with the RBF kernel `exp(-gamma |x - y|²)`.

    Attributes:
        vectors: the support vectors `(vectors, cells)`.
        labels: `(vectors,)`, theirs.
        weights: `(vectors, classes)`, of each for its own class against each other one.
        offsets: `(classes, classes)`, the margin of each class over each other far from all.
        gamma: the kernel's.
    """

    vectors: jax.Array
    labels: jax.Array
    weights: jax.Array
    offsets: jax.Array
    gamma: float

    @jax.jit
    def __call__(self, profiles: jax.Array) -> Scored:
        """As scikit-learn's `decision_function`: each class's votes, with margins to break ties."""
        gaps = jnp.square(profiles).sum(1)[:, None] + jnp.square(self.vectors).sum(1)
        gaps -= 2 * jnp.matmul(profiles, self.vectors.T, precision="highest")

        def margins_of(alike: jax.Array) -> jax.Array:
            pulls = jax.ops.segment_sum(
                alike[:, None] * self.weights, self.labels, len(self.offsets)
            )
            return pulls - pulls.T + self.offsets

        margins = jax.lax.map(margins_of, jnp.exp(-self.gamma * gaps))
        total = margins.sum(2)
        if len(self.offsets) == 2:
            return Scored(total)
        return Scored((margins > 0).sum(2) + total / (3 * (jnp.abs(total) + 1)))


class NeighbourClassifier(struct.PyTreeNode):
    """The training rows `(rows, cells)` and their labels, to be searched by correlation."""

    rows: jax.Array
    labels: jax.Array
    classes: int = struct.field(pytree_node=False)
    reach: int = struct.field(pytree_node=False)
    neighbours: int = struct.field(pytree_node=False)

    @jax.jit
    def __call__(self, profiles: jax.Array) -> Scored:
        """Each class's best correlation, and with several neighbours twice its votes as well."""
        shifts = range(-self.reach, self.reach + 1)
        shifted = jnp.stack([jnp.roll(profiles, shift, 1) for shift in shifts])
        alike = jnp.matmul(shifted, self.rows.T, precision="highest").max(0)
        best = jax.ops.segment_max(alike.T, self.labels, self.classes).T
        if self.neighbours == 1:
            return Scored(best)
        _, nearest = jax.lax.top_k(alike, min(self.neighbours, len(self.rows)))
        return Scored(2 * jax.nn.one_hot(self.labels[nearest], self.classes).sum(1) + best)


def svm(
    key: jax.Array,
    measured: ProfileSet,
    simulated: ProfileSet | None = None,
    penalty: float = 10.0,
    gamma: float | None = None,
) -> Classifier:
    """An SVM for each pair of classes, trained by scikit-learn with `penalty` as its C.

    By default `gamma` follows the data, by the median heuristic: it is 3 over the median squared
    distance between training rows. The 3 is from MSTAR's tuning sector and simulated radars.
    """
    from sklearn.svm import SVC  # It takes a second to import, and only training needs it.

    (rows, labels), classes = pool(measured, simulated), len(measured.labelled()[1])
    gaps = distance.pdist(rows[:: -(-len(rows) // _GAMMA_ROWS)], "sqeuclidean")
    gamma = gamma or 3 / (float(np.median(gaps)) or 1)
    machine = SVC(C=penalty, gamma=gamma).fit(rows, labels)
    present, own = machine.classes_, labels[machine.support_]
    weights, offsets = np.zeros((len(own), classes)), np.zeros((classes, classes))
    for label in present:
        weights[np.ix_(own == label, present[present != label])] = machine.dual_coef_.T[
            own == label
        ]
    first, second = (present[x] for x in np.triu_indices(len(present), 1))
    offsets[first, second] = machine.intercept_ * (-1 if len(present) == 2 else 1)
    offsets[np.ix_(present, np.setdiff1d(range(classes), present))] = 1  # over a class with no rows
    leaves = rows[machine.support_], own, np.abs(weights), offsets - offsets.T, gamma
    return SvmClassifier(*jax.device_put(leaves))


def knn(
    key: jax.Array, measured: ProfileSet, simulated: ProfileSet | None = None, neighbours: int = 1
) -> Classifier:
    """The class of most of the nearest training rows. Of tied classes, the nearest wins."""
    return _nearest(measured, simulated, 0, neighbours)


def template_matching(
    key: jax.Array, measured: ProfileSet, simulated: ProfileSet | None = None, reach: int = 4
) -> Classifier:
    """The best correlation with any training row of a class, over shifts of up to `reach` cells.

    >>> data = ProfileSet(np.array([[1.0, 0, 0, 0], [0.5, 0.5, 0.5, 0.5]]), np.arange(2), "ab")
    >>> classify = template_matching(jax.random.key(0), data, reach=1)
    >>> classify(np.array([[0, 1.0, 0, 0]])).scores.tolist()
    [[1.0, 0.5]]
    """
    return _nearest(measured, simulated, reach, 1)


def _nearest(
    measured: ProfileSet, simulated: ProfileSet | None, reach: int, neighbours: int
) -> Classifier:
    rows, labels = jax.device_put(pool(measured, simulated))
    return NeighbourClassifier(rows, labels, len(measured.labelled()[1]), reach, neighbours)


def multirocket_hydra(
    key: jax.Array, measured: ProfileSet, simulated: ProfileSet | None = None
) -> Classifier:
    """MultiRocket-Hydra from aeon, as it comes. Its scores are its ridge regression's."""
    from aeon.classification.convolution_based import MultiRocketHydraClassifier

    rows, labels = pool(measured, simulated)
    model = MultiRocketHydraClassifier(random_state=int(jax.random.randint(key, (), 0, 2**30)))
    model.fit(rows[:, None].astype(float), labels)
    # aeon gives only the winner, and tracks need the scores behind it.
    ridge = model.classifier
    model.classifier = types.SimpleNamespace(predict=ridge.decision_function)

    def classify(profiles: np.ndarray) -> Scored:
        scores = model.predict(np.asarray(profiles, float)[:, None])
        return Scored(scores if scores.ndim == 2 else np.c_[-scores, scores])

    return classify
