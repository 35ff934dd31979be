"""`equations` and `constraints`, on correct solvers and on real faults."""

import re

import numpy as np
import pytest
from helpers.balance_laws import EULER, RING, lagrangian, ring, trajectory, tube, walled_plate
from helpers.flows import printed

from physverify import InputError, run_simulation_checks
from physverify.core import job_options
from physverify.reports import html_report

pytestmark = pytest.mark.slow

NS = [32, 64, 128, 256]
TUBE = [64, 128, 256, 512]


def results(function, **keys):
    return run_simulation_checks(function, **keys).results


def reasons(function, **keys):
    return [each.reason for each in results(function, **keys)]


def on_the_ring(**options):
    (result,) = results(lambda n: ring(n, **options), ns=NS, **RING)
    return result


def term(equation, text, factor):
    close = pytest.approx(factor, abs=abs(factor - 1) / 10)
    return {"kind": "term", "equation": equation, "term": text, "factor": close}


def test_a_shock_tube_passes_and_says_what_it_rules_out():
    found = results(lambda n: printed(tube(n)), ns=TUBE, **EULER)
    assert [each.reason for each in found] == ["equation-holds"] * 3
    faults = [each["fault"] for result in found for each in result.evidence["least_faults"]]
    assert len(faults) > 10 and max(faults) < 0.02
    assert "the weakest term is" in found[1].message and "not the boundaries" in found[0].message


@pytest.mark.parametrize(
    ("options", "named"),
    [({"pressure": 1.01}, term("m", "p", 1.01)), ({"work": 0.9}, term("E", "p", 0.9))],
)
def test_a_wrong_flux_is_named_through_a_shock(options, named):
    found = results(lambda n: printed(tube(n, **options)), ns=TUBE, **EULER)
    (failure,) = [each for each in found if not each.ok]
    assert (failure.reason, failure.label) == ("equation-violated", named["equation"])
    assert failure.diagnosis == [named]


def test_a_bundled_set_names_its_parameter():
    found = results(lambda n: tube(n, gamma=1.45), ns=TUBE, equations={"euler": {"gamma": 1.4}})
    assert [each.label for each in found if not each.ok] == ["energy"]
    assert re.search(r"gamma acts like 1\.4(5|499)", found[-1].advice)


def test_a_product_has_no_meaning_at_a_shock_and_is_not_blamed():
    primitive = {"p": "-u*diff(p, x) - 1.4*p*diff(u, x)", "u": "-u*diff(u, x) - diff(p, x)/rho"}
    assert {each.verdict for each in results(tube, ns=TUBE, equations=primitive)} <= {
        "pass",
        "warn",
    }


@pytest.mark.parametrize("factor", [1.002, 0.99, 2, 0, -1])
def test_any_factor_is_named(factor):
    assert on_the_ring(k=0.4 * factor).diagnosis == [term("u", "-k*u", factor)]


def test_two_factors_are_named_together():
    found = on_the_ring(k=0.44, nu=0.04).diagnosis
    assert found == [term("u", "nu*diff(u, x, 2)", 0.8), term("u", "-k*u", 1.1)]


def test_a_wrong_function_names_no_term():
    result = on_the_ring(extra=lambda x, t, u: 0.4 * (u - np.sin(u)))
    assert (result.status, result.diagnosis) == ("FAIL", [])
    assert "where about" not in result.message


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        (
            lambda x, t, u: 0.05 * np.exp(-((x - 4) ** 2) / 0.1),
            r"where about [23]\.\d+ < x < [45]\.",
        ),
        (lambda x, t, u: 0.2 * max(0, t - 0.7) + 0 * u, r"where about t > 0\.[4-7]"),
    ],
)
def test_a_local_fault_is_placed(extra, words):
    result = on_the_ring(extra=extra, frames=61)
    assert result.status == "FAIL" and re.search(words, result.message), result.message


def test_a_parameter_inside_a_function_is_named():
    def solve(n):
        return ring(n, extra=lambda x, t, u: np.exp(-1.1 * 2 / (1 + u)))

    keys = {"parameters": {**RING["parameters"], "A": 2}}
    (result,) = results(
        solve, ns=NS, equations={"u": RING["equations"]["u"] + " + exp(-A/(1 + u))"}, **keys
    )
    assert result.diagnosis == [{"kind": "parameter", "name": "A", "factor": 1.1}]


@pytest.mark.parametrize("frames", [2, 3, 4, 5, 7, 10, 14, 40])
def test_few_snapshots_never_count_against_the_code(frames):
    result = on_the_ring(frames=frames, t_end=3)
    assert result.ok if frames >= 40 else result.reason in ("equation-holds", "too-few-snapshots")
    assert frames > 4 or "snapshots" in result.advice


@pytest.mark.parametrize("digits", [3, 4, 6, 17])
def test_few_digits_never_count_against_the_code(digits):
    (result,) = results(lambda n: printed(ring(n, frames=31), digits), ns=NS, **RING)
    assert result.ok or (digits < 6 and result.verdict == "warn")


def test_a_wave_that_is_lost_in_the_digits_is_undecided():
    def sound(n):
        x = (np.arange(n) + 0.5) / n
        waves = ((t, 1e-7 * np.sin(2 * np.pi * (x - t))) for t in np.linspace(0, 1, 30))
        return printed([{"t": t, "x": x, "p": 1.234567 + w, "u": w} for t, w in waves])

    found = results(sound, ns=NS, equations={"p": "-diff(u, x)", "u": "-diff(p, x)"})
    assert {each.verdict for each in found} == {"warn"}


@pytest.mark.parametrize("turns", [0.8, 1, 1.03, 2.1])
def test_a_wave_that_turns_between_snapshots_is_not_taken_for_a_slower_one(turns):
    def wave(n):
        x = (np.arange(n) + 0.5) / n
        times = turns * np.arange(25)
        return [{"t": t, "x": x, "u": np.sin(2 * np.pi * (x - t)) + 1 / n**2} for t in times]

    assert reasons(wave, ns=NS, equations={"u": "-diff(u, x)"}) == ["too-few-snapshots"]
    second_order = {"constraints": "diff(u, t, 2) - diff(u, x, 2)"}
    assert reasons(wave, ns=NS, **second_order) == ["too-few-snapshots"]


def test_a_large_fault_in_a_slow_solution_is_no_matter_of_snapshots():
    def warm(n):
        return [each | {"u": 300 + each["u"]} for each in ring(n, push=0, k=0)]

    (result,) = results(warm, ns=NS, equations={"u": "0.05*diff(u, x, 2) - 0.4*u"})
    assert result.diagnosis == [term("u", "-0.4*u", 0)]


def test_a_forcing_that_turns_between_snapshots_is_not_taken_for_a_missing_one():
    def tide(n):
        return trajectory(lambda t, y: np.cos(63 * t + 1) - y / 4, [1], "h", 4, n, rows=40)

    keys = {"ns": [400, 800, 1600], "equations": {"h": "cos(63*t + 1) - h/4"}}
    assert reasons(tide, **keys) == ["too-few-snapshots"]


def test_a_time_step_that_stays_put_is_a_warning():
    result = on_the_ring(dt=0.004)
    assert result.reason == "small-plateau" and "time step" in result.message
    assert on_the_ring(dt=0.004, k=0.5).status == "FAIL"


def one_mode(n, dt, gap, nu=1.0):
    """Take backward Euler steps of the heat equation, on the slowest mode between two walls."""
    x, rate = (np.arange(n) + 0.5) / n, nu * (2 * n * np.sin(np.pi / 2 / n)) ** 2
    times = gap * np.arange(26)
    return [{"t": t, "x": x, "u": np.cos(np.pi * x) / (1 + dt * rate) ** (t / dt)} for t in times]


@pytest.mark.parametrize(("dt", "gap"), [(2e-3, 4e-3), (4e-3, 4e-3), (2e-3, 1e-2), (1e-2, 1e-2)])
def test_a_fixed_step_that_mimics_a_factor_is_undecided_and_both_are_named(dt, gap):
    (result,) = results(lambda n: one_mode(n, dt, gap), ns=NS, equations={"u": "diff(u, x, 2)"})
    assert result.status == "INCONCLUSIVE"
    assert f"a time step of {dt:g} at every level, or with `diff(u, x, 2)`" in result.message


@pytest.mark.parametrize("nu", [0.985, 1.012, 0.97])
def test_a_factor_that_no_whole_number_of_steps_mimics_fails(nu):
    (result,) = results(
        lambda n: one_mode(n, 0.1 / n**2, 4e-3, nu), ns=NS, equations={"u": "diff(u, x, 2)"}
    )
    assert result.diagnosis == [term("u", "diff(u, x, 2)", nu)]


@pytest.mark.parametrize("period", [0.98, 1.0, 1.03])
def test_a_long_wave_that_turns_once_between_snapshots_is_not_blamed(period):
    def seiche(n):
        x = (np.arange(n) + 0.5) / n

        def state(t):
            fast, slow = 0.002 * np.sin(2 * np.pi * (x - t)), np.sin(2 * np.pi * (x - t / 40))
            return {"t": t, "x": x, "u": slow + fast + x / n**2, "v": slow / 40 + fast}

        return [state(t) for t in period * np.arange(31)]

    equations = {"u": "-diff(v, x)", "v": "diff(u/40 - 41*v/40, x)"}
    assert reasons(seiche, ns=NS, equations=equations) == ["too-few-snapshots"] * 2


@pytest.mark.parametrize("t_end", [0.03, 0.1, 0.3, 1, 2.5])
def test_a_wrong_sign_fails_however_far_it_has_blown_up(t_end):
    def unstable(n):
        return ring(n, push=0, nu=-0.05, t_end=t_end)

    equations = {"u": "0.05*diff(u, x, 2) - 0.4*u - 1e-200*u^3"}
    assert results(unstable, ns=NS, equations=equations)[0].status == "FAIL"


def test_a_known_residual_is_accepted_up_to_its_size():
    def solve(n):
        return ring(n, extra=lambda x, t, u: 0.004 * np.sin(5 * u))

    (failure,) = results(solve, ns=NS, **RING)
    limit = failure.evidence["limit"]
    assert failure.status == "FAIL" and "`residual: " in failure.advice
    (accepted,) = results(solve, ns=NS, **RING, residual={"u": 1.2 * limit})
    assert accepted.ok and "`residual` accepts" in accepted.message
    assert reasons(solve, ns=NS, **RING, residual=limit / 2) == ["equation-violated"]


def test_one_level_can_pass_but_fails_only_over_a_stated_residual():
    assert reasons(lambda: ring(512), args=[], **RING) == ["equation-holds"]
    assert reasons(lambda: ring(128, k=0.5), args=[], **RING) == ["too-few-levels"]
    assert reasons(lambda: ring(128, k=0.5), args=[], **RING, residual=0.01) == [
        "equation-violated"
    ]


def test_an_idle_term_is_named_in_a_warning():
    equations = {"u": RING["equations"]["u"] + " + 1e-9*u^3"}
    holds, warning = results(ring, ns=NS, **RING | {"equations": equations})
    assert holds.ok and warning.reason == "idle-term" and "`1e-9*u^3`" in warning.message


def test_a_run_in_which_nothing_happens_is_no_pass():
    def still(n):
        return [{"t": t, "x": np.linspace(0, 1, n), "u": np.ones(n)} for t in range(20)]

    assert reasons(still, ns=NS, equations={"u": "diff(u, x, 2)"}) == ["idle-term"]


def test_a_code_that_never_moves_fails():
    def stuck(n):
        return [each | {"u": ring(n, frames=2)[0]["u"]} for each in ring(n, frames=12)]

    assert results(stuck, ns=NS, **RING)[0].status == "FAIL"


@pytest.mark.parametrize("frame", [0, 7, -1])
def test_a_nan_in_any_snapshot_fails(frame):
    def solve(n):
        found = ring(n)
        found[frame]["u"] = np.where(np.arange(n) == 0, np.nan, found[frame]["u"])
        return found

    assert reasons(solve, ns=NS, **RING) == ["non-finite"]


@pytest.mark.parametrize("drag", [1, 1.02])
def test_a_force_law_is_checked_from_a_log(drag):
    def swing(n):
        def rate(t, y):
            return np.array([y[1], (-3 * np.sin(y[0]) - drag * 0.2 * y[1]) / 2])

        return trajectory(rate, [1, 0], ["q", "v"], 20, n)

    keys = {"ns": [100, 200, 400], "parameters": {"m": 2, "k": 3, "c": 0.2}}
    law = "m*diff(q, t, 2) + k*sin(q) + c*diff(q, t)"
    _, speed = results(
        swing, **keys, definitions={"P": "m*v"}, equations={"q": "v", "P": "-k*sin(q) - c*v"}
    )
    (position,) = results(swing, **keys, constraints=law)
    if drag == 1:
        assert speed.ok and position.ok
    else:
        assert speed.diagnosis == [term("P", "-c*v", drag)]
        assert position.diagnosis == [term(law, "c*diff(q, t)", drag)]


@pytest.mark.parametrize("factor", [1, 1.01])
def test_levels_that_part_in_chaos_still_name_a_term(factor):
    def lorenz(n):
        def rate(t, s):
            return np.array(
                [10 * (s[1] - s[0]), s[0] * (28 - s[2]) - s[1], s[0] * s[1] - factor * 8 / 3 * s[2]]
            )

        return trajectory(rate, [-6, -7, 23], "abc", 40, n)

    equations = {"a": "10*(b - a)", "b": "a*(28 - c) - b", "c": "a*b - 8/3*c"}
    *others, last = results(lorenz, ns=[2000, 4000, 8000], equations=equations)
    assert all(each.ok for each in others)
    assert last.ok if factor == 1 else last.diagnosis == [term("c", "-8/3*c", factor)]


def test_a_wrong_function_fails_in_chaos_too():
    def lorenz(n):
        def rate(t, s):
            lift = s[0] * (28 - s[2]) - s[1] + 8 * np.sin(s[0] / 3)
            return np.array([10 * (s[1] - s[0]), lift, s[0] * s[1] - 8 / 3 * s[2]])

        return trajectory(rate, [-6, -7, 23], "abc", 60, n)

    (result,) = results(lorenz, ns=[2000, 4000, 8000], equations={"b": "a*(28 - c) - b"})
    assert (result.status, result.diagnosis) == ("FAIL", [])


def test_a_term_with_a_wrong_power_of_the_step_fails():
    assert results(lambda n: ring(n, k=0.4 * n / 28), ns=NS[:3], **RING)[0].status == "FAIL"


def test_a_hole_that_moves_is_kept_clear_of():
    def stirred(n):
        x, y = np.random.default_rng(n).uniform(0, 1, (2, n * n))
        for t in np.linspace(0, 0.02, 13):
            is_fluid = np.hypot(x - 0.1, y - 0.15 - 30 * t) > 0.08
            u = np.exp(-25 * t) * np.sin(3 * x + 4 * y) + np.exp(-4 * t) * np.cos(2 * x)
            yield {"t": t, "x": (x + t)[is_fluid], "y": y[is_fluid], "u": u[is_fluid]}

    equations = {"u": "laplacian(u) - diff(u, x)"}
    assert (
        reasons(lambda n: list(stirred(n)), ns=[24, 36, 54], equations=equations)[0]
        == "equation-holds"
    )


def test_a_column_that_the_equations_differentiate_along_is_a_coordinate():
    def renamed(n):
        return [{"t": each["t"], "s": each["x"], "u": each["u"]} for each in ring(n, push=0)]

    assert reasons(renamed, ns=NS, equations={"u": "0.05*diff(u, s, 2) - 0.4*u"}) == [
        "equation-holds"
    ]


def test_particles_are_held_one_by_one():
    def springs(n, k):
        def rate(t, y):
            return np.r_[y[5:], -k * y[:5] ** 3]

        log = trajectory(rate, [1, -1, 0.5, -0.5, 0.1] + [0] * 5, range(10), 4, n, rows=40)
        columns = np.array([log[index] for index in range(10)]).T
        ids = np.arange(5)
        return [
            {"t": t, "id": ids, "q": y[:5], "v": y[5:]}
            for t, y in zip(log["t"], columns, strict=True)
        ]

    keys = {"ns": [40, 80, 160], "equations": {"q": "v", "v": "-q^3"}}
    assert reasons(springs, **keys, options={"k": 1}) == ["equation-holds"] * 2
    assert results(springs, **keys, options={"k": 1.05})[1].diagnosis == [term("v", "-q^3", 1.05)]


@pytest.mark.parametrize("stiffness", [1, 1.02])
def test_a_staggered_mesh_may_move(stiffness):
    keys = {"definitions": {"m": "rho*u"}, "options": {"stiffness": stiffness}}
    equations = {"rho": "-diff(m, x)", "m": "-diff(m*u + rho, x)"}
    mass, momentum = results(lagrangian, ns=[32, 64, 128], equations=equations, **keys)
    assert mass.ok and (
        momentum.ok if stiffness == 1 else momentum.diagnosis == [term("m", "rho", 1.02)]
    )


def test_a_solid_is_a_warning_until_weights_leave_it_out():
    keys = {"ns": [32, 48, 64], "equations": {"u": "laplacian(u)"}}
    assert reasons(walled_plate, **keys) == ["frozen-region"]
    keys["weights"] = "where(solid > 0, 0, 1)"
    assert reasons(walled_plate, **keys) == ["equation-holds"]
    assert results(walled_plate, **keys, options={"kappa": 1.1})[0].diagnosis == [
        term("u", "laplacian(u)", 1.1)
    ]


@pytest.mark.parametrize("source", [4, 4.4])
def test_scattered_points_around_a_hole_have_a_steady_constraint(source):
    def annulus(n):
        x, y = np.random.default_rng(n).uniform(-1, 1, (2, n * n))
        x, y = (each[abs(np.hypot(x, y) - 0.65) < 0.35] for each in (x, y))
        return {
            "x": x,
            "y": y,
            "T": 300 + np.log(x * x + y * y) + np.sin(x + y) - source * (x * x + y * y) / 4,
        }

    (result,) = results(annulus, ns=[48, 96, 192], constraints="laplacian(T) + 2*sin(x + y) + 4")
    assert result.ok if source == 4 else result.diagnosis[0]["term"] == "4"


def test_an_axis_that_is_never_refined_is_not_blamed():
    def strip(n):
        x, y = (np.arange(n) + 0.5) / n, (np.arange(12) + 0.5) / 12
        decay = 4 * np.pi**2 + (24 * np.sin(np.pi / 12)) ** 2  # of second differences in y
        shape = np.sin(2 * np.pi * x[:, None]) * np.cos(2 * np.pi * y)
        return [
            {"t": t, "x": x, "y": y, "u": np.exp(-decay * t) * shape}
            for t in np.linspace(0, 0.02, 21)
        ]

    (result,) = results(strip, ns=[16, 32, 64], equations={"u": "laplacian(u)"})
    assert result.reason == "too-few-levels" and "Refine y" in result.advice


def test_an_axis_that_no_equation_has_is_summed_over():
    def sheet(n):
        y = (np.arange(6) + 0.5) / 6
        wiggle = np.sin(2 * np.pi * y)
        return [s | {"y": y, "u": s["u"][:, None] + s["t"] * wiggle} for s in ring(n, push=0)]

    equations = {"u": "0.05*diff(u, x, 2) - 0.4*u"}
    assert reasons(sheet, ns=NS, equations=equations) == ["equation-holds"]


def test_a_geometry_gives_the_operators_and_the_weights():
    def ball(n):
        r = (np.arange(n) + 0.5) / n
        times = np.linspace(0.003, 0.009, 21)
        return [{"t": t, "r": r, "c": np.exp(-r * r / (4 * t)) / t**1.5} for t in times]

    keys = {"ns": NS, "equations": {"c": "laplacian(c)"}, "conserved": {"c": {"rtol": 1e-6}}}
    assert reasons(ball, **keys, geometry="spherical") == ["equation-holds", "conserved"]
    assert reasons(ball, **keys, geometry="cylindrical") == ["equation-violated", "not-conserved"]


def test_a_term_of_a_vector_equation_is_named_in_one_component():
    def waves(n):
        x, y = np.arange(n)[:, None] * 2 * np.pi / n, np.arange(n + 2) * 2 * np.pi / (n + 2)
        return [
            {
                "t": t,
                "x": x.ravel(),
                "y": y,
                "u": np.exp(-2 * t) * np.sin(x + y) + np.exp(-4 * t) * np.sin(2 * x),
                "v": np.exp(-1.05 * t) * np.sin(x) + np.exp(-4.2 * t) * np.cos(2 * y),
            }
            for t in np.linspace(0, 0.5, 21)
        ]

    keys = {"definitions": {"U": ["u", "v"]}, "equations": {"U": "laplacian(U)"}}
    (result,) = results(waves, ns=[16, 32, 64], **keys)
    assert result.diagnosis == [term("U", "laplacian(U)", 1.05) | {"component": 2}]


def test_a_parameter_may_go_with_the_level():
    def lattice_units(n):
        return [each | {"u": each["u"] / n} for each in ring(n)]

    keys = {"parameters": {**RING["parameters"], "speed": "n"}, "definitions": {"u": "speed*u"}}
    assert reasons(lattice_units, ns=NS, **RING | keys) == ["equation-holds"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"equations": {"w": "u"}}, "there is no field, parameter or axis w"),
        ({"equations": {"u": "-diff(uu, x)"}}, "did you mean u"),
        ({"equations": {"u": "diff(u, y)"}}, "the fields are u, on x"),
        ({"equations": {"u": "diff(u x)"}}, "an operator is missing"),
        ({"equations": {"eular": {}}}, "did you mean euler"),
        ({"equations": {"euler": {"gamma": 1.4}}}, "euler needs rho"),
        ({"equations": {"u": "1j*u"}}, "the output is real"),
        ({"equations": {"x": "u"}}, "no field of the output"),
        ({"constraints": "u*diff(u, t)"}, "no field may multiply a derivative in time"),
        ({"equations": {"u": "u"}, "residual": {"v": 0.1}}, "v is not among u"),
        ({"equations": {"u": "u"}, "residual": 5}, "at most 0.2"),
        ({"constraints": "diff(u, t, 5)"}, "of order 4 at most"),
        ({"equations": {}}, "it is empty"),
        ({"residual": 0.1}, "it needs equations"),
        (
            {"equations": {"u": "u"}, "definitions": {"U": ["u"]}, "conserved": "U"},
            "only equations take a vector",
        ),
    ],
)
def test_bad_input_is_refused_with_a_remedy(keys, words):
    with pytest.raises(InputError, match=words):
        results(ring, ns=NS[:3], **keys)


def test_a_radius_and_an_angle_are_coordinates_in_their_geometry():
    def sector(n):
        r, theta = 1 + (np.arange(n) + 0.5) / n, (np.arange(2 * n) + 0.5) / n
        return {"r": r, "theta": theta, "u": r[:, None] ** 2 * (1 + np.cos(2 * theta))}

    keys = {"ns": [16, 32, 64], "geometry": "cylindrical"}
    assert reasons(sector, **keys, constraints="laplacian(u) - 4") == ["equation-holds"]
    assert reasons(sector, **keys, constraints="laplacian(u) - 4.1") == ["equation-violated"]


def test_a_background_that_is_taken_off_does_not_count_as_a_large_term():
    def layered(n):
        return [each | {"p": 1e4 * np.exp(-each["x"]) + each["u"]} for each in ring(n, push=0)]

    keys = {"definitions": {"u": "p - 1e4*exp(-x)"}, "ns": NS}
    (plain,) = results(
        lambda n: ring(n, push=0), ns=NS, equations={"u": "0.05*diff(u, x, 2) - 0.4*u"}
    )
    (result,) = results(layered, **keys, equations={"u": "0.05*diff(u, x, 2) - 0.4*u"})
    assert result.evidence["residuals"] == pytest.approx(plain.evidence["residuals"], rel=0.2)


def test_a_search_with_no_time_to_read_again_still_fails_and_says_so(monkeypatch):
    monkeypatch.setattr(job_options, "search_timeout", 0)
    equations = {"u": RING["equations"]["u"] + " + exp(-2/(1 + u))"}
    (result,) = results(
        lambda n: ring(n, extra=lambda x, t, u: np.exp(-2.2 / (1 + u))),
        ns=NS,
        **RING | {"equations": equations},
    )
    assert result.status == "FAIL" and result.is_hurried and "--search-timeout" in result.message


def test_beside_a_residual_that_seems_to_stall_other_equations_open_no_gate():
    def solve(n):
        return [each | {"c": np.exp(-each["t"]) * np.sin(each["x"])} for each in ring(n, k=0.41)]

    keys = RING | {"ns": NS, "equations": RING["equations"] | {"c": "-c"}}
    failure, other = results(solve, **keys)
    assert failure.status == "FAIL" and other.ok
    report = run_simulation_checks(solve, **keys, residual={"u": 0.8 * failure.evidence["limit"]})
    assert [each.reason for each in report.results] == ["unresolved"] and not report.passed


@pytest.mark.parametrize("period", [0.97, 1.0, 1.06])
def test_a_small_fast_wave_on_a_slow_one_is_not_blamed(period):
    def waves(n):
        x, times = (np.arange(n) + 0.5) / n, np.arange(31) / 40

        def u(t):
            packet = np.exp(-(((x - t) % 1 - 0.3) ** 2) / 0.02)
            ripple = 0.01 * packet * np.sin(2 * np.pi * 40 * (x - t) / period)
            return np.sin(2 * np.pi * (x - t)) + ripple + x / n**2

        return [{"t": t, "x": x, "u": u(t)} for t in times]

    (result,) = results(waves, ns=[256, 512, 1024], equations={"u": "-diff(u, x)"})
    assert result.verdict != "fail"


def test_the_page_draws_the_residual_and_the_factors():
    page = html_report.render(run_simulation_checks(lambda n: ring(n, k=0.44), ns=NS, **RING))
    assert "residual over the largest term, against h" in page and "with the factor" in page
    assert "the factor that fits each term best" in page and ">nu*diff(u, x, 2)</text>" in page
