"""Our functions take the arrays of JAX and PyTorch. Those tests skip where a library is missing."""

import functools
import sys
import types

import numpy as np
import pytest
from numpy.testing import assert_allclose

import physverify
from physverify.checks import InputError
from physverify.numerics.callbacks import Callback, solver_result

T, Y, X = 0.3, np.array([0.7, -0.4]), np.array([0.1, 0.5, 0.9])
OSCILLATOR = {"equations": {"x": "v", "v": "-9*sin(x)"}, "y0": {"x": 1, "v": 0.2}, "t_end": 1}
HEAT = {"domain": {"x": [0, "2*pi"]}, "periodic": ["x"], "t_end": 0.1, "ns": [8, 16, 32, 64]}
HEAT |= {"equations": {"u": "0.1*diff(u, x, 2) + w", "w": "-u"}, "order": 2}


def slope(t, y):
    return np.array([y[0] * y[1], np.sin(t) * y[0]])


def jacobian(t, y):
    return np.array([[y[1], y[0]], [np.sin(t), 0]])


def fields(x, t):
    return np.array([np.sin(x) * t, x + t**2])


F = Callback(slope, slope, [1.0], "a test's f", jacobian)
FIELDS = Callback(fields, fields, [1.0, 1.0], "a test's fields", broadcasts=True)


@pytest.fixture
def jax():
    jax = pytest.importorskip("jax", reason="needs JAX; docs/libraries.md says how to run this")
    jax.config.update("jax_enable_x64", True)
    return jax


@pytest.fixture
def torch():
    return pytest.importorskip(
        "torch", reason="needs torch; docs/libraries.md says how to run this"
    )


@pytest.fixture(params=["jax", "torch"])
def library(request):
    """The two libraries' transforms, under the same names."""
    module = request.getfixturevalue(request.param)
    if request.param == "jax":
        transforms, array = module, module.numpy.asarray
    else:
        transforms, array = module.func, module.as_tensor
    return types.SimpleNamespace(
        array=lambda value: array(np.asarray(value)),
        vmap=transforms.vmap,
        modes=(transforms.jacfwd, transforms.jacrev),
    )


def test_without_those_libraries_a_solver_gets_the_function_itself(monkeypatch):
    for name in ("jax", "torch"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    assert F.handed_over() is slope


def test_a_run_is_repeated_only_if_it_imported_a_library(monkeypatch):
    monkeypatch.delitem(sys.modules, "jax", raising=False)
    runs = []

    def run():
        runs.append(1)
        monkeypatch.setitem(sys.modules, "jax", types.ModuleType("jax"))
        raise TypeError(len(runs))

    for count in (2, 3):
        with pytest.raises(TypeError, match=str(count)):
            solver_result(run)


def test_slopes_and_batches_need_no_library():
    assert_allclose(F.slope(0).at([np.array(T), Y]), [0, np.cos(T) * Y[0]], atol=1e-11)
    assert_allclose(F.slope(1).at([np.array(T), Y]), jacobian(T, Y))
    with pytest.raises(InputError, match="only first derivatives"):
        F.slope(1).slope(1)
    for callback in (FIELDS, FIELDS._replace(broadcasts=False)):
        assert_allclose(callback.at([X, np.array([T])], 1), fields(X, T).T)
        assert_allclose(callback.at([X[None], Y], 1), [fields(X, t) for t in Y])


def test_a_result_has_the_type_and_the_precision_of_the_state(library):
    f, single = F.handed_over(), library.array(Y.astype(np.float32))
    value = f(library.array(T), single)
    assert (type(value), value.dtype) == (type(single), single.dtype)
    assert_allclose(f(T, library.array(Y)), slope(T, Y), rtol=1e-15)
    assert_allclose(f(T, list(library.array(Y))), slope(T, Y), rtol=1e-15)
    assert type(f(T, Y)) is type(f(library.array(T), Y)) is np.ndarray


def test_derivatives_in_both_modes(library):
    f, source = F.handed_over(), FIELDS.handed_over()
    t, y, x = map(library.array, (T, Y, X))
    for derivative in library.modes:
        assert_allclose(derivative(f, 1)(t, y), jacobian(T, Y))
        assert_allclose(derivative(f, 0)(t, y), [0, np.cos(T) * Y[0]], atol=1e-10)
        assert_allclose(derivative(source, 1)(x, t), [np.sin(X), 2 * T + 0 * X])
        assert_allclose(derivative(source, 0)(x, t)[0], np.diag(T * np.cos(X)))


def test_vmap_and_derivatives_under_it(library):
    f, source, vmap = F.handed_over(), FIELDS.handed_over(), library.vmap
    t, x, states = map(library.array, (T, X, [Y, 2 * Y, 3 * Y]))
    assert_allclose(vmap(f)(x, states), [slope(X[k], (k + 1) * Y) for k in range(3)])
    assert_allclose(vmap(source, (0, None))(x, t), fields(X, T).T)
    nested = vmap(vmap(source, (0, None)), (None, 0))(x, library.array(Y))
    assert_allclose(nested, [fields(X, each).T for each in Y])
    for derivative in library.modes:
        inside = vmap(derivative(f, 1), (None, 0))(t, states)
        assert_allclose(inside, [jacobian(T, k * Y) for k in (1, 2, 3)])
        outside = derivative(vmap(f, (None, 0)), 1)(t, states)
        assert_allclose(outside[1, :, 1], jacobian(T, 2 * Y))


def test_compiled_code_is_reused_and_keeps_no_value_of_an_earlier_run(jax):
    traces = []

    @jax.jit
    def first_value(source):
        traces.append(1)
        return source(0.0)

    for value in (1.0, 2.0):
        source = Callback(lambda t, value=value: value, float, [1.0], "a test's constant")
        assert first_value(source.handed_over()) == value
    assert len(traces) == 1


def heun(jax, lag=1):
    @jax.jit
    def integrate(f, y0, times):
        def step(y, t):
            k = f(t, y)
            return y + h / 2 * (k + f(t + lag * h, y + h * k)), None

        h = times[1] - times[0]
        return jax.lax.scan(step, y0, times[:-1])[0]

    return integrate


def statuses(report):
    return {result.status for result in report.results}


def test_an_ode_solver_under_scan_is_judged(jax, monkeypatch):
    monkeypatch.setattr("physverify.core.job_options.search_timeout", 0)
    keys = {"args": ["f", "y0", "times"], "order": 2, **OSCILLATOR}
    assert statuses(physverify.run_ode_checks(heun(jax), **keys)) == {"PASS", "EXACT"}
    assert "FAIL" in statuses(physverify.run_ode_checks(heun(jax, lag=0), **keys))


def test_a_python_spec_s_own_source_is_traced(jax):
    @functools.partial(jax.jit, static_argnums=3)
    def integrate(source, y0, t_end, n_steps):
        f = jax.tree_util.Partial(lambda t, y: source(t) + spin(t, y))
        return heun(jax)(f, y0, jax.numpy.linspace(0, t_end, n_steps + 1))

    def spin(t, y):
        return y[::-1] * np.array([1, -1])

    mms, ns = physverify.ManufacturedODE(lambda t: np.cos(Y * t), spin), (10, 20, 40, 80)
    results = (
        physverify.mms_order_study(integrate, mms, 1.0, ns, 2),
        physverify.invariant_study(integrate, lambda y: y @ y, Y, 1.0, ns, 2),
    )
    assert [result.status for result in results] == ["PASS", "PASS"]


def test_a_large_grid_in_a_block_of_double_precision(jax):
    jax.config.update("jax_enable_x64", False)
    source, x = FIELDS.handed_over(), np.linspace(0, 1, 10**5)
    with jax.enable_x64(True):
        total = jax.jit(lambda x: jax.lax.fori_loop(0, 3, lambda k, u: u + source(x, k)[0], x))(x)
    assert_allclose(np.asarray(total), x + 3 * np.sin(x), rtol=1e-14)


def test_a_rosenbrock_method_keeps_its_order_with_autograd(torch):
    def integrate(f, y0, h, n_steps):
        y = torch.tensor(y0, requires_grad=True)
        for t in torch.tensor(h * np.arange(n_steps)):
            by_time, by_state = torch.autograd.functional.jacobian(f, (t, y))
            matrix = torch.eye(2) - h / 2 * by_state
            y = y + h * torch.linalg.solve(matrix, f(t, y) + h / 2 * by_time)
        return y

    keys = {"args": ["f", "y0", "h", "n_steps"], "order": 2, "patch": False, **OSCILLATOR}
    assert statuses(physverify.run_ode_checks(integrate, **keys)) == {"PASS"}


def midpoint_step(arrays, source, x, h):
    def rate(state, t):
        u, w = state
        curvature = (arrays.roll(u, 1) - 2 * u + arrays.roll(u, -1)) / (x[1] - x[0]) ** 2
        return arrays.stack([0.1 * curvature + w, -u]) + source(x, t)

    return lambda state, t: state + h * rate(state + h / 2 * rate(state, t), t + h / 2)


def test_a_pde_solver_under_jit_is_judged(jax):
    jnp = jax.numpy

    def solve(source, initial, t_end, n):
        @jax.jit
        def run(source, initial):
            x = jnp.arange(n) * 2 * np.pi / n
            step = midpoint_step(jnp, source, x, t_end / n)
            return x, *jax.lax.fori_loop(0, n, lambda k, y: step(y, k * t_end / n), initial(x))

        return run(source, initial)

    assert statuses(physverify.run_pde_checks(solve, **HEAT)) == {"PASS"}


def test_a_pde_solver_on_tensors_is_judged(torch):
    def solve(source, initial, t_end, n):
        x = torch.arange(n, dtype=torch.float64) * 2 * np.pi / n
        state, step = initial(x), midpoint_step(torch, source, x, t_end / n)
        for k in range(n):
            state = step(state, k * t_end / n)
        return x, *state

    assert statuses(physverify.run_pde_checks(solve, **HEAT)) == {"PASS"}


def test_a_wrong_call_is_named_under_tracing(jax):
    def integrate(f, y0, t_end, n_steps):
        return jax.jit(lambda y: f(0.0, y, None))(y0)

    with pytest.raises(InputError, match=r"must call f\(t, y\)"):
        physverify.run_ode_checks(
            integrate, args=["f", "y0", "t_end", "n_steps"], order=2, **OSCILLATOR
        )
