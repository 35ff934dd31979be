import math
import sys

import numpy as np
import pytest

from physverify import InputError, run_refinement_checks

NS = [10, 15, 26, 40]
EXACT = math.e - 1


def trapezoid(n, weight=0.5):
    values = np.exp(np.linspace(0, 1, n + 1))
    return (values[1:-1].sum() + weight * values[0] + 0.5 * values[-1]) / n


def checked(function, **keys):
    (result,) = run_refinement_checks(function, **{"ns": NS, "order": 2, **keys}).results
    return result


def test_self_convergence_with_uneven_ratios_gives_the_limit_and_the_index():
    result = checked(trapezoid, quantity="area")
    assert result.status == "PASS"
    assert result.evidence["richardson_order"] == pytest.approx(2, abs=1e-3)
    assert result.evidence["extrapolated"] == pytest.approx(EXACT, abs=1e-7)
    assert result.evidence["gci"] == pytest.approx(1.25 * (trapezoid(40) / EXACT - 1), rel=2e-3)


@pytest.mark.parametrize(
    ("function", "keys", "reason"),
    [
        (trapezoid, {"exact": "exp(1) - 1"}, "order-confirmed"),
        (lambda n: {"Error": trapezoid(n) - EXACT}, {}, "order-confirmed"),
        (lambda n: {"area": trapezoid(n)}, {"error": "area - exp(1) + 1"}, "order-confirmed"),
        (lambda n: 1e-20 / n**2, {"error": "e"}, "order-confirmed"),
        (lambda n: 4.0**-n, {"error": "e", "ns": [2, 3, 4], "h": "2^-n"}, "order-confirmed"),
        (lambda n: trapezoid(n, 1), {"quantity": "area", "ns": [10, 20, 40]}, "order-too-low"),
        (lambda n: 1.01 * trapezoid(n), {"exact": EXACT, "ns": [20, 40, 80, 160]}, "error-plateau"),
        (lambda n: 1e-20 / n, {"error": "e"}, "order-too-low"),
        (math.log, {"quantity": "q", "ns": [10, 20, 40, 80]}, "error-plateau"),
        (lambda n: math.nan, {"quantity": "q"}, "non-finite"),
        (lambda n: None, {"quantity": "q"}, "not-numbers"),
        (lambda n: 1.5, {"quantity": "q"}, "order-unmeasured"),
        (lambda n: 1 / n**2, {}, "order-confirmed"),
        (trapezoid, {"error": "area - exp(1) + 1"}, "order-confirmed"),
        (lambda n: (n < 30) / n**2, {}, "non-finite"),
        (lambda n: 0.0, {"error": "e"}, "no-scale"),
        (lambda n: (n > 20) * 2.0**-55, {"error": "e"}, "no-scale"),
        (lambda n: 10 * 2.0**-52 / n, {"error": "e", "ns": [10, 20, 40]}, "no-scale"),
        (lambda n: np.ma.masked_invalid([math.nan]).max(), {"scale": 1}, "non-finite"),
        (lambda h: h**2, {"args": ["h"], "h": "n^(-1/3)", "ns": [8, 64, 512]}, "order-confirmed"),
    ],
)
def test_verdicts(function, keys, reason):
    report = run_refinement_checks(function, **{"ns": NS, "order": 2, **keys})
    assert report.results[0].reason == reason
    assert report.passed == (reason == "order-confirmed")


def test_step_sizes_as_levels():
    report = run_refinement_checks(
        lambda h: math.sin(h) / h, hs=[0.1, "1/5", 0.05], order=2, exact=1
    )
    assert (report.passed, report.results[0].hs) == (True, (0.2, 0.1, 0.05))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "write error: NAME"),
        ({"error": "area", "floor": 1000}, "at most 0.05"),
        ({"error": "aera"}, "did you mean area"),
        ({"error": "1/n^2"}, "uses no output"),
        ({"error": "area", "exact": 1}, "give an error, or a quantity"),
        ({"error": "area", "h": "n"}, "must keep shrinking"),
    ],
)
def test_a_faulty_entry_is_refused(keys, words):
    with pytest.raises(InputError, match=words):
        checked(lambda n: {"area": trapezoid(n), "cost": n}, **keys)


@pytest.fixture
def program(project):
    def write(printing, keys, command="{n}"):
        project.write(
            "area.py",
            "import math, sys\nn = int(sys.argv[1]); print(sys.argv[1:], file=open('runs', 'a'))\n"
            "q = (sum(math.exp(k / n) for k in range(n)) + (math.e - 1) / 2) / n\n" + printing,
        )
        project.write(
            "verify_it.yaml",
            f"""
            checks:
              - kind: refinement
                name: area
                build: sh -c 'echo built >> runs'
                command: {sys.executable} -S area.py {command}
                ns: [4, 8, 16, 32, 64, 128]
                order: 2
                {keys}
            """,
        )
        return project.run()

    return write


def test_a_program_is_built_once_and_gets_plain_arguments(project, program):
    run = program("print('n q'); print(n, q)", "quantity: q", "{n} '$(touch x) {{a}} n={n}'")
    assert (run.statuses, run.checks[0]["label"]) == (["PASS"], "area")
    assert project.read("runs").splitlines()[:2] == ["built", "['4', '$(touch x) {a} n=4']"]
    assert project.read("runs").count("built") == 1


@pytest.mark.parametrize(
    ("printing", "keys", "reason", "code"),
    [
        ("print(f'error = {q - math.e + 1:.4f}')", "", "order-confirmed", 0),
        ("print(f'{q:.6g}')", "quantity: q", "order-confirmed", 0),
        ("print(f'{q:.4g}')", "exact: exp(1) - 1", "too-few-digits", 1),
        ("print(f'{q + 0.1 / n:.5f}')", "quantity: q", "order-too-low", 1),
        ("print('error 0 = 0.5')", "error: error", "error-plateau", 1),
        ("print('[INFO] 12:00:01 The error is', q - math.e + 1)", "", "order-confirmed", 0),
        ("print({'q': q})", "quantity: q", "order-confirmed", 0),
        ("print('done')", "", "bad-input", 2),
        ("print(1)", "exact: exp(1) - 1", "error-plateau", 1),
        ("print('q = NaN')", "quantity: q", "non-finite", 1),
        ("print(q); sys.exit(n > 10)", "quantity: q", "exited", 1),
        ("", "quantity: q", "no-output", 1),
        (
            "open(f'q{n}.csv', 'w').write(f'q\\n{q}')",
            "file: q{n}.csv\n                exact: exp(1) - 1",
            "order-confirmed",
            0,
        ),
    ],
)
def test_what_a_program_prints(program, printing, keys, reason, code):
    run = program(printing, keys)
    assert (run.reasons, run.code) == ([reason], code)


def test_a_limit_that_a_fixed_time_step_could_explain_is_only_a_warning():
    levels = [10, 20, 40, 80, 160]
    result = checked(lambda n: 1 + 1 / n + 1e-4, exact=1, ns=levels, order=1)
    assert (result.reason, result.tested) == ("small-plateau", True)
    assert "off by 1.0e-04" in result.message


def test_a_level_that_we_added_may_be_unstable():
    result = checked(lambda n: {10: 0.12, 20: 0.079, 40: 0.033}.get(n, 1e9), ns=[10, 20, 40])
    assert result.status == "INCONCLUSIVE" and "time step may be too long" in result.message


def relaxed(n, sweeps):
    """The error of so many Jacobi sweeps on u'' = -pi^2 sin(pi x), whose sine is one mode."""
    solved = (math.pi / (2 * n) / math.sin(math.pi / (2 * n))) ** 2
    return abs(solved * (1 - math.cos(math.pi / n) ** sweeps) - 1)


@pytest.mark.parametrize("unit", [1, 1e4])
@pytest.mark.parametrize("sweeps", [1800, 2000, 2400, 2600])
def test_an_iteration_that_stops_short_at_a_level_that_we_added_fails(sweeps, unit):
    result = checked(lambda n: unit * relaxed(n, sweeps), ns=[10, 20, 40])
    assert result.status == "FAIL" and "cap on its sweeps" in result.advice


@pytest.mark.parametrize("most", [math.inf, 1])
@pytest.mark.parametrize("steps", [100, 500])
@pytest.mark.parametrize("limit", [45, 51, 55, 60, 65, 70, 78])
def test_a_fixed_time_step_may_be_unstable_there_though_the_values_are_bounded(limit, steps, most):
    def heat(n):
        u = first = np.sin(np.pi * np.linspace(0, 1, n + 1))
        for _ in range(steps):
            u = np.clip(u + np.pad(np.diff(u, 2), 1) * (n / limit) ** 2 / 2, -most, most)
        error = np.abs(u - first * math.exp(-steps / 2 * (math.pi / limit) ** 2)).max()
        return {10: 4e-3, 20: 2.6e-3, 40: 1.1e-3}.get(n, error)  # these call for another level

    assert checked(heat, ns=[10, 20, 40]).status == "INCONCLUSIVE"


def diffusing(seed, rate=1.0, paths=20_000):
    """The mean of exp(-t) with noise, by Euler-Maruyama, with its standard error."""

    def run(n):
        chance, x = np.random.default_rng([seed, n]), np.ones(paths)
        for _ in range(n):
            x = x - rate * x / n + 0.5 * chance.normal(size=paths) / math.sqrt(n)
        return {"mean": x.mean(), "noise": x.std() / math.sqrt(paths)}

    return run


NOISY = {"quantity": "mean", "exact": "exp(-1)", "order": 1, "standard_error": "noise"}


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("ns", [[2, 4, 8, 16], [16, 32, 64, 128]])
def test_noise_within_its_standard_error_is_no_fault(seed, ns):
    result = checked(diffusing(seed), **NOISY, ns=ns)
    assert result.ok or result.supports_claim


@pytest.mark.parametrize("seed", range(5))
def test_a_bias_beyond_the_noise_fails(seed):
    assert checked(diffusing(seed, rate=1.2), **NOISY, ns=[16, 32, 64, 128]).status == "FAIL"


def test_noise_that_hides_everything_is_no_evidence():
    result = checked(diffusing(0, rate=1.2, paths=20), **NOISY, ns=[16, 32, 64, 128])
    assert (result.reason, result.tested) == ("too-few-runs", False)


def test_a_failure_with_errors_that_rise_and_fall_mentions_noise():
    errors = {10: 3e-3, 15: 1e-3, 26: 4e-3, 40: 9e-3}
    result = checked(lambda n: errors.get(n, 0.02), error="e")
    assert (result.status, "standard_error" in result.advice) == ("FAIL", True)


def test_a_bias_that_sampling_noise_uncovers_only_slowly_fails():
    def sampled(n):
        x = 1.02 + 0.2 * np.random.default_rng(n).normal(size=n)
        return {"mean": x.mean(), "noise": x.std() / math.sqrt(n)}

    keys = {**NOISY, "order": 0.5, "ns": [100, 400, 1600, 6400]}
    assert checked(sampled, **{**keys, "exact": 1.02}).status == "PASS"
    assert checked(sampled, **{**keys, "exact": 1}).status == "FAIL"


@pytest.mark.parametrize("nothing", [0.0, 7.7e-17])
def test_a_drop_from_a_clean_order_is_a_lost_nan_unless_that_level_is_the_reference(nothing):
    keys = {"error": "e", "ns": [10, 20, 40, 80]}
    assert checked(lambda n: nothing if n > 50 else 1 / n**2, **keys).reason == "non-finite"
    against_finest = checked(lambda n: abs(1 / n**2 - 1 / 80**2) or nothing, **keys)
    assert against_finest.status != "FAIL"


def test_a_wrong_limit_fails_once_it_makes_up_the_finest_error():
    result = checked(lambda n: 0.999 + 1 / n**2, exact=1, ns=[4, 8, 16, 32])
    assert result.reason == "wrong-limit"


@pytest.mark.parametrize("steps", range(1261, 1266))
def test_a_fixed_step_that_is_just_unstable_at_an_added_level_fails_nothing(steps):
    def error(n):
        x = np.linspace(0, 1, n + 1)
        u = np.sin(np.pi * x) + 0.2 * np.sin(3 * np.pi * x)
        exact = sum(
            a * np.exp(-0.1 * k * k) * np.sin(k * x) for a, k in ((1, np.pi), (0.2, 3 * np.pi))
        )
        for _ in range(steps):
            u[1:-1] += 0.1 / steps * n * n * np.diff(u, 2)
        return abs(u - exact).max()

    (result,) = run_refinement_checks(error, ns=[10, 20, 40], order=2).results
    assert result.verdict != "fail"


@pytest.mark.parametrize("finest", [512, 2048])
def test_a_small_first_order_error_after_a_change_of_sign_is_no_plateau(finest):
    def simpson_without_its_last_point(n):
        x = np.linspace(0.8, 17.6, n + 1)[:-1]
        weights = np.where(np.arange(n) % 2, 4, 2) - (x == x[0])
        return weights @ (x**3 / np.expm1(x)) * 16.8 / n / 3

    ns = [n for n in 2 ** np.arange(5, 12) if n <= finest]
    result = checked(simpson_without_its_last_point, quantity="q", order=4, ns=list(map(int, ns)))
    assert result.reason == "order-too-low"
    assert result.evidence["levels"][-1] == max(finest, 1024)


@pytest.mark.parametrize("floor", [[1, 1, 1], [-1, -1, -1], [1, 4, 1.5], [1, -5, 20]])
def test_levels_added_to_a_small_floor_do_not_turn_it_into_a_failure(floor):
    def error(n):
        return n**-4.0 + 1e-7 * dict(zip([80, 160, 320], floor, strict=True)).get(n, floor[0])

    result = checked(error, error="e", order=4, scale=1, ns=[10, 20, 40, 80])
    assert result.status == "PASS" or (result.reason == "small-plateau" and result.supports_claim)
