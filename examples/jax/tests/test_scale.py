import jax.numpy as jnp
import jax_scale
import numpy as np


def test_agrees_with_numpy():
    x = np.linspace(-1, 1, 1001, dtype=np.float32)
    np.testing.assert_allclose(jax_scale.scale(jnp.asarray(x), 3), 3 * x, rtol=1e-6)


def test_loads_nccl_2():
    assert jax_scale.nccl_version() // 10_000 == 2
