import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from hrrpjax import training
from tests.training.regression import TRACES, Regression, draw, points, train


def test_it_reaches_the_least_squares_solution_and_carries_its_memory():
    trained = train()
    np.testing.assert_allclose(trained.params["w"], np.linalg.lstsq(*points())[0], atol=0.01)
    assert trained.model_state == sum(range(300))
    assert trained.history["loss"].shape == (300,)
    for name in ("y", "u"):  # every step has a batch and a key of its own
        assert len(set(trained.history[name])) > 290


def test_other_data_keys_and_settings_cost_no_compilation():
    jax.clear_caches()
    TRACES.clear()
    for n in range(1, 4):
        train(Regression(steps=n, rate=0.01 * n), count=20 * n, seed=n)
    assert len(TRACES) == 1


class Spoilt(Regression):
    """Its loss is NaN at one step, counted from 1."""

    bad_step: int = 0

    def loss(self, params, model_state, batch, key, step):
        loss, outcome = super().loss(params, model_state, batch, key, step)
        return loss * jnp.where(step + 1 == self.bad_step, jnp.nan, 1), outcome


@pytest.mark.parametrize(("bad_step", "good_step"), [(1, 0), (26, 25), (37, 35), (300, 298)])
def test_a_loss_that_is_not_finite_ends_the_run_at_its_last_good_state(
    tmp_path, bad_step, good_step
):
    for _ in range(2):  # the second time from the checkpoint
        with pytest.raises(FloatingPointError, match=f"not finite at step {bad_step}:") as raised:
            train(Spoilt(bad_step=bad_step), checkpoint_dir=tmp_path)
        kept = raised.value.last_good
        assert kept.model_state == sum(range(good_step))
        if good_step:
            np.testing.assert_array_equal(
                kept.history["loss"], train(Spoilt()).history["loss"][:good_step]
            )
            chex.assert_trees_all_equal(training.load_params(tmp_path), kept.params)


def test_weights_that_the_last_update_spoils_are_not_returned():
    with pytest.raises(training.DivergenceError):
        train(Regression(steps=1, rate=np.inf))


def test_streamed_rows_give_the_result_of_rows_on_the_device():
    x, y = points()
    numbers = jax.tree_util.Partial(draw, *[np.arange(len(y))] * 2)
    start = {"w": jnp.zeros(3)}, jnp.int32(0)
    streamed = training.train(
        jax.random.key(0), Regression(), numbers, *start, fetch=lambda at: (x[at[0]], y[at[1]])
    )
    chex.assert_trees_all_equal(streamed, train())


def test_the_steps_move_nothing_between_host_and_device_unasked():
    inputs = Regression(), jax.tree_util.Partial(draw, *points()), {"w": np.zeros(3)}, 0
    key, inputs = jax.random.key(0), jax.device_put(inputs)
    with jax.transfer_guard_host_to_device("disallow"):
        assert len(training.train(key, *inputs).history["loss"]) == 300


@pytest.mark.parametrize(("rows", "at_once"), [(12, 4), (12, 5), (7, 2), (3, 9)])
def test_accumulated_gradients_are_the_closed_form(rows, at_once):
    def loss(w, part):
        return jnp.mean((part[0] @ w - part[1]) ** 2)

    (x, y), w = points(rows), np.ones(3)
    thrice = jax.value_and_grad(
        lambda w: 3 * training.accumulate_gradients(loss, w, (x, y), at_once)
    )
    value, gradient = jax.jit(thrice)(w)
    assert value == pytest.approx(3 * np.mean((x @ w - y) ** 2), rel=1e-5)
    assert training.accumulate_gradients(loss, w, (x, y), at_once) == pytest.approx(
        float(value) / 3, rel=1e-5
    )
    np.testing.assert_allclose(gradient, 6 * x.T @ (x @ w - y) / rows, rtol=1e-4)
    hessian = jax.jit(
        jax.hessian(lambda w: training.accumulate_gradients(loss, w, (x, y), at_once))
    )
    np.testing.assert_allclose(hessian(w), 2 * x.T @ x / rows, rtol=1e-4, atol=1e-5)


def test_the_moving_average_has_its_decay_once_it_has_forgotten_its_start():
    assert training.update_ema(5.0, 1.0, 0.9, 0) == 1
    assert training.update_ema(5.0, 1.0, 0.9, 1000) == pytest.approx(4.6)


def test_early_stopping_keeps_the_best_state_and_a_stopped_run_stays_stopped(tmp_path):
    """The model state is the sum of the steps so far, so it names the step."""
    stopping = training.EarlyStopping(lambda total: abs(float(total) - sum(range(75))))
    options = {"early_stopping": stopping, "checkpoint_dir": tmp_path, "checkpoint_every": 110}

    def interrupt(done):
        if done > 120:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(Regression(steps=5000), progress=interrupt, **options)
    unbroken = train(Regression(steps=5000), early_stopping=stopping)
    assert unbroken.model_state == sum(range(75))
    assert training.best_step(unbroken.history["held_out"]) == 75
    assert 350 < len(unbroken.history["loss"]) <= 400
    for _ in range(2):
        chex.assert_trees_all_equal(train(Regression(steps=5000), **options), unbroken)
