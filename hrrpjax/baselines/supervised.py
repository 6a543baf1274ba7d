"""Networks trained by cross-entropy: the 1D-CNN, ResNet-1D and ViT-1D."""

import functools

import flax.linen as nn
import jax
from jax.tree_util import Partial

from hrrpjax.baselines.batches import Batch, Mixed
from hrrpjax.baselines.networks import Cnn, ResNet, Softmax, Vit
from hrrpjax.baselines.schedule import Lesson, Schedule, Variables, cross_entropy, untrained
from hrrpjax.data import Classifier, ProfileSet, Scored
from hrrpjax.training import Outcome, Trained, train


class Supervised(Lesson):
    """Cross-entropy of a `Softmax` model on `Mixed` batches."""

    def loss(
        self, params: Variables, memory: Variables, batch: Batch, key: jax.Array, step: jax.Array
    ) -> tuple[jax.Array, Outcome]:
        """After augmenting."""
        (logits, _), memory = self.apply(params, memory, self.augmented(key, batch.profiles))
        return cross_entropy(logits, batch.labels, memory)


def softmax_classifier(
    key: jax.Array,
    measured: ProfileSet,
    simulated: ProfileSet | None = None,
    *,
    network: nn.Module,
    schedule: Schedule = Schedule(),
) -> Classifier:
    """Train any `network` from profiles to features, under a linear head."""
    init_key, first_key, key = jax.random.split(key, 3)
    model = Softmax(network, len(measured.labelled()[1]))
    state = untrained(init_key, model, measured.profiles[0])
    if simulated is not None and schedule.simulated_steps:
        lesson = Supervised(model, schedule.simulated_steps, schedule)
        batches = Mixed.of(measured, simulated, 1.0, schedule.batch_size)
        state = train(first_key, lesson, batches, state.params, state.memory)
    return fine_tune(key, model, state, measured, simulated, schedule)


def fine_tune(
    key: jax.Array,
    model: Softmax,
    start: Trained,
    measured: ProfileSet,
    simulated: ProfileSet | None,
    schedule: Schedule,
) -> Classifier:
    """The last stage, on the measured rows. The classifier's scores are the logits."""
    lesson = Supervised(model, schedule.steps(len(measured)), schedule)
    batches = Mixed.of(measured, simulated, schedule.simulated_share, schedule.batch_size)
    params, memory, _ = train(key, lesson, batches, start.params, start.memory)
    return Partial(functools.partial(_classify, model), {"params": params, **memory})


def cnn(
    key: jax.Array,
    measured: ProfileSet,
    simulated: ProfileSet | None = None,
    network: Cnn = Cnn(),
    schedule: Schedule = Schedule(min_steps=1200),
) -> Classifier:
    """A plain convolutional network."""
    return softmax_classifier(key, measured, simulated, network=network, schedule=schedule)


def resnet(
    key: jax.Array,
    measured: ProfileSet,
    simulated: ProfileSet | None = None,
    network: ResNet = ResNet(),
    schedule: Schedule = Schedule(),
) -> Classifier:
    """A residual network."""
    return softmax_classifier(key, measured, simulated, network=network, schedule=schedule)


def vit(
    key: jax.Array,
    measured: ProfileSet,
    simulated: ProfileSet | None = None,
    network: Vit = Vit(),
    schedule: Schedule = Schedule(min_steps=1200, learning_rate=3e-3),
) -> Classifier:
    """A vision Transformer, in one dimension."""
    return softmax_classifier(key, measured, simulated, network=network, schedule=schedule)


@jax.jit(static_argnums=0)
def _classify(model: Softmax, variables: Variables, profiles: jax.Array) -> Scored:
    logits, features = model.apply(variables, profiles)
    return Scored(logits, jax.nn.softmax(logits), jax.numpy.asarray(features))
