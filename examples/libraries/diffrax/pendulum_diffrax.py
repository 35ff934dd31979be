"""A damped pendulum, by diffrax's adaptive Tsit5."""

import jax
from diffrax import ODETerm, PIDController, Tsit5, diffeqsolve

jax.config.update("jax_enable_x64", True)


def field(t, y, args):
    return jax.numpy.array([y[1], -9.81 * jax.numpy.sin(y[0]) - 0.3 * y[1]])


@jax.jit  # or diffrax compiles again for each tolerance and each t_end
def swing(source, y0, t_end, rtol, atol):
    term, steps = ODETerm(lambda t, y, a: field(t, y, a) + source(t)), PIDController(rtol, atol)
    return diffeqsolve(term, Tsit5(), 0, t_end, None, y0, stepsize_controller=steps).ys[-1]
