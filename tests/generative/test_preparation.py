import jax
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from hrrpjax import ProfileSet, generative

KEY = jax.random.key(0)


@settings(max_examples=20)
@given(st.integers(0, 2**16), st.integers(0, 63), st.floats(-20, 20))
def test_centring_gives_the_same_rows_from_any_place_and_gain(seed, shift, decades):
    rows = np.random.default_rng(seed).rayleigh(size=(3, 64)) * (1 + 20 * (np.arange(64) < 9))
    plain = generative.centred(ProfileSet(rows)).profiles
    moved = generative.centred(ProfileSet(np.roll(rows, shift, 1) * 10**decades)).profiles
    np.testing.assert_allclose(moved / 10**decades, plain)
    np.testing.assert_array_equal(np.sort(plain), np.sort(rows))
    assert (np.abs(plain.argmax(1) - 32) < 9).all()


def test_repeated_rows_are_held_out_together_even_without_labels():
    rng, owners = np.random.default_rng(0), np.arange(200) % 40
    rows = rng.rayleigh(size=(40, 64))[owners] + rng.normal(0, 0.01, (200, 64))
    kept, held = generative.hold_out(KEY, ProfileSet(1e-9 * rows), ())
    assert len(held) == 20
    assert not set(owners[kept]) & set(owners[held])


@settings(max_examples=10)
@given(st.integers(0, 99))
def test_whole_ships_are_held_out_but_never_the_largest_the_least_or_a_whole_class(seed):
    ships = np.arange(90) // 3
    data = ProfileSet(np.eye(90), np.int32(ships == 7), "ab", length_m=10.0 + ships)
    used = "length_m", "class_name"
    kept, held = (set(ships[x]) for x in generative.hold_out(jax.random.key(seed), data, used, 0.2))
    assert held
    assert not kept & held
    assert {0, 7, 29} <= kept
