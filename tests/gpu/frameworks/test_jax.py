import jax
import jax.numpy as jnp


def test_a_jitted_function():
    assert jax.default_backend() == "gpu"
    assert jax.jit(lambda values: (2 * values).sum())(jnp.ones(64)) == 128
