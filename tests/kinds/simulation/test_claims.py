"""Each claim, on correct solvers and on real faults."""

import numpy as np
import pytest
from helpers.flows import HEAT, heat, plate, printed, sod

from physverify import InputError, run_simulation_checks

NS = [8, 16, 32, 64]
SOD = {"riemann": {"left": [1, 0, 1], "right": [0.125, 0, 0.1], "gamma": 1.4, "x0": 0.5}}
EULER = {"parameters": {"gamma": 1.4}, "definitions": {"E": "p/(gamma - 1) + rho*u^2/2"}}


def results(function, **keys):
    return run_simulation_checks(function, **keys).results


def reasons(function, **keys):
    return [each.reason for each in results(function, **keys)]


def verdicts(function, **keys):
    return {each.verdict for each in results(function, **keys)}


def single(snapshots):
    return [{k: np.asarray(v, np.float32) for k, v in each.items()} for each in snapshots]


WRITERS = [lambda each: each, printed, single]


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize("nodes", [False, True])
@pytest.mark.parametrize("exact", [{"u": HEAT}, None])
def test_an_order_holds_and_a_first_order_slip_fails(exact, nodes, write):
    keys = {"ns": NS, "order": 2, "exact": exact}
    assert verdicts(lambda n: write(heat(n, nodes=nodes)), **keys) == {"pass"}
    assert reasons(lambda n: write(heat(n, nodes=nodes, slope=8)), **keys) == ["order-too-low"]


def test_a_wrong_coefficient_fails_against_the_exact_solution_but_not_against_itself():
    wrong = {"ns": NS, "order": 2, "options": {"kappa": 1.05}}
    assert verdicts(heat, **wrong, exact={"u": HEAT}) == {"fail"}
    (result,) = results(heat, **wrong)
    assert result.ok and "not that the limit is right" in result.message


def test_a_small_wave_is_held_to_its_own_size():
    def faint(n, kappa):
        return [each | {"u": 1 + 1e-7 * each["u"]} for each in heat(n, kappa=kappa)]

    keys = {"ns": NS, "order": 2, "exact": {"u": f"1 + 1e-7*({HEAT})"}}
    assert verdicts(faint, **keys, options={"kappa": 1}) == {"pass"}
    assert verdicts(faint, **keys, options={"kappa": 1.05}) == {"fail"}


def test_sod_meets_every_claim_and_another_gas_does_not():
    keys = {"ns": [32, 64, 128, 256], "order": 0.8, "exact": SOD, "t_end": 0.2, **EULER}
    keys |= {"conserved": {"rho": {"rtol": 1e-4}}, "bounded": {"rho": {"min": 0}, "E": {"min": 0}}}
    found = results(lambda n: printed(sod(n)), **keys)
    assert [each.label for each in found if each.ok] == ["rho", "u", "p", "rho", "rho", "E"]
    assert found[0].plots[0]["kind"] == "profile"
    assert "fail" in verdicts(lambda n: sod(n, gamma=5 / 3), **keys)


def test_cell_averages_pass_as_such():
    def averages(n):
        faces = np.linspace(0, 1, n + 1)
        return {"x": (faces[1:] + faces[:-1]) / 2, "u": n * np.diff(np.exp(faces)) + n**-4.0}

    for exact in ({"u": "exp(x)"}, None):
        (result,) = results(averages, ns=NS, order=4, exact=exact)
        assert result.ok and "taken for averages" in result.message


def test_the_other_sampling_hides_no_offset():
    def offset(n):
        x = (np.arange(n) + 0.5) / n
        return {"x": x, "u": np.exp(5 * x) + 3e-3}

    assert verdicts(offset, ns=NS, order=2, exact={"u": "exp(5*x)"}) == {"fail"}


def test_a_free_constant_is_suggested_and_accepted():
    def shifted(n):
        return [each | {"u": each["u"] + 3} for each in heat(n)]

    (result,) = results(shifted, ns=NS, order=2, exact={"u": HEAT})
    assert result.status == "FAIL" and "up_to_constant" in result.advice
    assert verdicts(shifted, ns=NS, order=2, exact={"u": HEAT}, up_to_constant="u") == {"pass"}


def test_one_level_is_held_to_max_error():
    keys = {"ns": [32], "exact": {"u": HEAT}}
    assert reasons(heat, **keys, max_error=1e-3) == ["matches-formula"]
    assert reasons(heat, **keys, max_error=1e-6) == ["over-atol"]


def test_an_exact_function_takes_the_names_that_it_asks_for():
    def exact(t, x):
        k = np.pi * np.array([1, 2])[:, None]
        return {"u": 2 + [1, 0.3] @ (np.exp(-k * k * t) * np.cos(k * x))}

    assert verdicts(heat, ns=NS, order=2, exact=exact) == {"pass"}


def test_a_run_that_did_nothing_passes_nothing():
    def start(n):
        return heat(n)[:1]

    def frozen(n):
        return [heat(n)[0] | {"t": t} for t in (0, 1)]

    assert "pass" not in verdicts(start, ns=NS, order=2, exact={"u": HEAT})
    assert "pass" not in verdicts(start, ns=[8], max_error=1, exact={"u": HEAT})
    assert "pass" not in verdicts(frozen, ns=NS, order=2, conserved="u")
    assert reasons(start, ns=[8], conserved="u") == ["nothing-checked"]
    assert reasons(start, ns=[8], bounded={"u": [0, 9]}, t_end=0.05) == ["gave-up"]


def test_a_code_that_did_nothing_does_not_pass_after_a_whole_period():
    def still(n, times):
        x = (np.arange(n) + 0.5) / n
        return [{"t": t, "x": x, "u": np.sin(2 * np.pi * x)} for t in times]

    for times, wave in (([0, 1], "sin(2*pi*x)"), ([1], "sin(2*pi*(x - t))")):
        keys = {"ns": NS, "exact": {"u": wave}, "options": {"times": times}}
        assert verdicts(still, **keys, order=2) == verdicts(still, **keys, max_error=1) == {"warn"}


def test_a_fine_level_that_ends_early_fails():
    def short(n):
        return heat(n, slope=8)[: 2 if n > 16 else None]

    assert reasons(short, ns=NS, order=2, exact={"u": HEAT}) == ["gave-up"]


@pytest.mark.parametrize("write", [printed, single])
@pytest.mark.parametrize("amplitude", [1e-6, 1e-9])
def test_a_wave_under_the_digits_of_its_background_is_undecided(write, amplitude):
    def faint(n):
        return write([each | {"rho": 1 + amplitude * (each["u"] - 2)} for each in heat(n)])

    (result,) = results(faint, ns=NS, order=2, exact={"rho": f"1 + {amplitude}*({HEAT} - 2)"})
    assert result.reason == "too-few-digits" and not result.tested


def test_a_nan_in_any_snapshot_fails():
    def spoilt(n):
        found = heat(n)
        found[2]["u"][3] = np.nan
        return found

    (result,) = results(spoilt, ns=NS, order=2)
    assert result.reason == "non-finite" and "x = 0.4375, t = 0.02" in result.message


def test_scattered_points_converge_to_themselves():
    def cloud(n, power):
        x, y = np.random.default_rng(n).random((2, n * n))
        return {"x": x, "y": y, "u": np.sin(2 * x) * np.exp(y) + (1 + x * y) * (4 / n) ** power}

    assert verdicts(cloud, ns=NS, order=2, options={"power": 2}) == {"pass"}
    assert verdicts(cloud, ns=NS, order=2, options={"power": 1}) == {"fail"}


def test_levels_that_count_refinements_need_their_step():
    keys = {"ns": [3, 4, 5, 6], "order": 2, "exact": {"u": HEAT}}
    with pytest.raises(InputError, match="h: 2"):
        results(lambda n: heat(2**n), **keys)
    assert verdicts(lambda n: heat(2**n), **keys, h="2^-n") == {"pass"}


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize("nodes", [False, True])
@pytest.mark.parametrize("ns", [[10], [16], [16, 32]])
def test_a_total_is_kept_and_a_leak_is_seen(ns, nodes, write):
    keys = {"ns": ns, "conserved": "u"}
    assert reasons(lambda n: write(heat(n, nodes=nodes)), **keys) == ["conserved"]
    assert reasons(lambda n: write(heat(n, nodes=nodes, leak=0.01)), **keys) == ["not-conserved"]


def test_a_blow_up_does_not_excuse_its_own_drift():
    def unstable(n):
        return heat(n, kappa=1.7)

    assert abs(unstable(64)[-1]["u"]).max() > 1e15
    assert reasons(unstable, ns=[64], conserved="u") == ["not-conserved"]


def test_a_leak_of_a_millionth_shows_in_full_digits():
    assert reasons(heat, ns=[16], conserved="u", options={"leak": 2e-5}) == ["not-conserved"]


def stretched(n, leak=0.0):
    faces = np.linspace(0, 1, n + 1) ** 2
    x, volumes = (faces[1:] + faces[:-1]) / 2, np.diff(faces)
    start = 1 + np.sin(5 * x)
    mixed = np.full(n, start @ volumes * (1 - leak))
    return [{"t": t, "x": x, "u": u, "dx": volumes} for t, u in enumerate((start, mixed))]


def test_guessed_weights_never_fail_a_stretched_grid():
    assert reasons(stretched, ns=[20], conserved="u") == ["coarse-grid"]
    for told in ({"weights": "dx"}, {"domain": {"x": [0, 1]}}):
        assert reasons(stretched, ns=[20], conserved="u", **told) == ["conserved"]
        assert "pass" not in verdicts(
            stretched, ns=[20], conserved="u", **told, options={"leak": 1e-4}
        )


def test_weights_of_the_coordinates_multiply():
    def disc():
        x = (np.arange(20) + 0.5) / 20
        return [{"t": 0, "x": x, "u": x}, {"t": 1, "x": x, "u": np.full(20, x @ x / x.sum())}]

    assert reasons(disc, conserved="u", weights="2*pi*x") == ["conserved"]
    assert reasons(disc, conserved="u") == ["not-conserved"]


@pytest.mark.parametrize("keys", [{"geometry": "spherical"}, {"weights": "4*pi*x^2"}])
def test_a_total_may_be_conserved_with_the_exact_volumes_of_shells(keys):
    def ball(leak):
        faces = np.linspace(0, 1, 21)
        x, volumes = (faces[1:] + faces[:-1]) / 2, np.diff(faces**3)
        mixed = np.full(20, (1 - leak) * x @ volumes)
        return [{"t": 0, "x": x, "u": x}, {"t": 1, "x": x, "u": mixed}]

    assert reasons(lambda: ball(0), conserved="u", **keys) == ["conserved"]
    assert reasons(lambda: ball(1e-6), conserved="u", **keys) == ["not-conserved"]


def lake(ripple):
    x, random = np.linspace(0, 1, 50), np.random.default_rng(1)
    bed = 0.5 * np.exp(-50 * (x - 0.5) ** 2)
    noise = [0 * x, 1e-16 * random.normal(size=50), 2e-16 * random.normal(size=50)]
    bump = ripple * np.exp(-900 * (x - 0.3) ** 2)
    fields = [{"h": 1 - bed + e + t * bump, "u": e + t * bump} for t, e in enumerate(noise)]
    return [{"t": t, "x": x, "b": bed, **each} for t, each in enumerate(fields)]


def test_a_lake_stays_at_rest_but_for_round_off():
    assert verdicts(lambda: lake(0), steady=["h + b", "u"]) == {"pass"}
    found = results(lambda: lake(1e-6), steady=["h + b", "u"])
    assert {each.status for each in found} == {"FAIL"} and "at x = 0.3" in found[0].message


def test_a_rough_field_in_small_units_is_no_noise():
    def magnetic(n, gain=1.0):
        x = (np.arange(n) + 0.5) / n
        fields = ({"B": 1e-7 * np.sin(n * x) * k, "v": 1e7 * (k + x)} for k in (1, 2 * gain))
        return [{"t": t, "x": x, **each} for t, each in enumerate(fields)]

    wrong = {"gain": 1.1}
    assert "pass" not in verdicts(magnetic, ns=[16], same={"a": {"options": wrong, "fields": "B"}})
    exact = {"B": "2e-7*sin(n*x)"}
    assert verdicts(magnetic, ns=NS, order=2, exact=exact, options=wrong) == {"fail"}


def test_three_printed_digits_fail_no_correct_code():
    claims = {"conserved": "u", "order": 2, "exact": {"u": HEAT}}
    assert "fail" not in verdicts(lambda n: printed(heat(n), 3), ns=NS, **claims)


def test_bounds_hold_at_every_point_and_over_time():
    claims = {"bounded": {"u": [0, 4], "maximum(u)": {"max": 3.31}}}
    claims |= {"monotone": {"variation(u)": "decreasing", "maximum(u)": "decreasing"}}
    claims |= {
        "equals": {
            "integral(u)": 2,
            "at(u, 0.25)": {"to": "2 + exp(-pi^2*t)*cos(pi/4)", "rtol": 1e-3},
        }
    }
    assert verdicts(lambda n: printed(heat(n)), ns=[32], **claims) == {"pass"}
    (result,) = results(heat, ns=[32], bounded={"u": {"min": "1.4 - t"}})
    assert result.status == "FAIL" and "t = 0, n = 32" in result.message
    assert verdicts(heat, ns=[32], monotone={"minimum(u)": "decreasing"}) == {"fail"}
    assert verdicts(sod, ns=[32], monotone={"u": "decreasing"}) == {"fail"}
    assert verdicts(heat, ns=[8], equals={"u": "where(x < 2, u + 0*x, 0)"}) == {"pass"}


def test_a_blow_up_in_a_field_hides_no_negative_density():
    for huge in (np.s_[:3], np.s_[-3:], np.s_[4:9, 4:9]):
        rho = 1 + np.add.outer(np.arange(20), np.arange(20)) / 100
        rho[huge], rho[12, 12] = 3.5e19, -900
        snapshot = {"x": np.arange(20), "y": np.arange(20), "rho": rho}
        assert verdicts(lambda s=snapshot: s, bounded={"rho": {"min": 0}}) == {"fail"}


def test_the_variation_of_a_periodic_wave_may_cross_the_ends():
    def carried():
        x = (np.arange(40) + 0.5) / 40
        return [{"t": k, "x": x, "u": np.roll(np.sin(2 * np.pi * x) ** 9, k)} for k in range(20)]

    assert verdicts(carried, monotone={"variation(u)": "decreasing"}) == {"pass"}


def test_a_quantity_converges_and_gets_its_table():
    quantities = {"middle": "at(u, 0.3)", "energy": {"of": "integral(u^2)", "order": 2}}
    found = results(heat, ns=[16, 32, 64, 128], quantities=quantities)
    assert all(each.ok for each in found)
    (table,) = found[1].plots
    assert table["columns"][-3:] == ["observed order", "limit", "GCI"]
    exact = 4 + np.exp(-0.1 * np.pi**2) / 2 + 0.045 * np.exp(-0.4 * np.pi**2)
    assert float(table["rows"][-1][5]) == pytest.approx(exact, abs=2e-6)
    wrong = {"energy": {"of": "integral(u^2)", "exact": exact + 0.01}}
    assert verdicts(heat, ns=NS, quantities=wrong) == {"fail"}


def test_three_levels_are_enough_for_a_quantity():
    assert verdicts(heat, ns=NS[1:], quantities="integral(u^2)") == {"pass"}


def test_a_quantity_with_no_limit_fails():
    def singular(n):
        x = (np.arange(n) + 0.5) / n
        return {"x": x, "u": x**-0.5}

    assert verdicts(singular, ns=NS, quantities="maximum(u)") == {"fail"}
    assert verdicts(singular, ns=NS[1:], quantities="maximum(u)") == {"warn"}


SPLIT = {"ns": [32], "args": ["n", "strips"], "parameters": {"strips": 1}}
TWO = {"two": {"parameters": {"strips": 2}}}


def test_a_stale_halo_is_found_with_its_time_and_line():
    assert reasons(plate, **SPLIT, same=TWO) == ["values-agree"]
    (result,) = results(plate, **SPLIT, same=TWO, options={"stale": True})
    assert result.status == "FAIL" and "first at t = 0.02, along x = 0.5" in result.message
    assert [each["kind"] for each in result.plots] == ["field", "profile"]


def test_each_of_several_seams_is_named_and_a_smooth_difference_has_none():
    (result,) = results(
        plate, **SPLIT, same={"a": {"parameters": {"strips": 4}, "options": {"stale": True}}}
    )
    assert "x = 0.25 and x = 0.5" in result.message
    (result,) = results(plate, **SPLIT, same={"a": {"options": {"noise": 1e-3}}})
    assert result.status == "FAIL" and not result.evidence["region"]


def test_a_variant_that_changes_nothing_is_no_pass():
    assert reasons(plate, ns=[8], parameters={"strips": 1}, same=TWO) == ["nothing-checked"]


def test_a_turned_run_and_a_mirror_are_matched_by_place():
    turned = {"options": {"turned": True}, "map": {"x": "y", "y": "x"}}
    assert reasons(plate, ns=[12], same={"turned": turned}) == ["values-agree"]
    mirror = {"options": {"flipped": True}, "map": {"x": "1 - x", "u": "-u"}}
    for write in WRITERS:

        def written(n, flipped=False, write=write):
            return write(sod(n, flipped=flipped))

        assert reasons(written, ns=[24], same={"mirror": mirror}) == ["values-agree"]
        unsigned = mirror | {"map": {"x": "1 - x"}}
        assert reasons(written, ns=[24], same={"mirror": unsigned}) == ["values-differ"]


def test_round_off_passes_unless_the_claim_is_bit_for_bit():
    noisy = {"options": {"noise": 3e-16}}
    assert reasons(plate, ns=[8], same={"a": noisy}) == ["values-agree"]
    assert reasons(plate, ns=[8], same={"a": noisy | {"rtol": 0}}) == ["values-differ"]
    assert reasons(plate, ns=[8], same={"a": {"options": {"noise": 1e-9}}}) == ["values-differ"]


def test_round_off_that_a_flow_amplifies_is_undecided():
    def chaotic(nudge=0.0):
        u, found = np.random.default_rng(0).uniform(0.2, 0.8, 64) + nudge, []
        for t in range(40):
            found.append({"t": t, "x": np.arange(64), "u": u})
            u = 3.9 * u * (1 - u)
            u = 3.9 * u * (1 - u)
            u = 0.99 * u + 0.01 * u.mean()
        return found

    assert reasons(chaotic, same={"a": {"options": {"nudge": 2e-16}}}) == ["too-sensitive"]
    assert reasons(chaotic, same={"a": {"options": {"nudge": 1e-8}}}) == ["values-differ"]


def test_a_variant_that_ends_early_or_lacks_points_fails():
    assert reasons(plate, ns=[8], same={"a": {"options": {"frames": 4}}}) == ["values-differ"]
    coarser = {"args": ["m"], "parameters": {"m": "n/2"}}
    assert reasons(plate, ns=[8], same={"a": coarser}) == ["wrong-shape"]


def test_a_square_array_may_have_either_index_for_x():
    def square(n):
        x = (np.arange(n) + 0.5) / n
        return {"x": x, "y": x, "u": np.add.outer(x, 3 * x**2) + n**-2.0}

    for formula in ("x + 3*y^2", "y + 3*x^2"):
        assert verdicts(square, ns=NS, order=2, exact={"u": formula}) == {"pass"}


def test_a_log_is_one_point_over_time():
    def spring(n, damping=0.0):
        t, rows = np.linspace(0, 1, n + 1), [(1.0, 0.0)]
        for _ in range(n):
            q, v = rows[-1]
            q += (half := v - q / n / 2) / n
            rows.append((q, half * (1 - damping / n) - q / n / 2))
        return {"t": t, "q": np.array(rows)[:, 0], "v": np.array(rows)[:, 1]}

    keys = {"ns": [16, 32, 64], "order": 2, "exact": {"q": "cos(t)"}}
    keys |= {"conserved": {"q^2 + v^2": {"rtol": 2e-3}}}
    assert verdicts(spring, **keys) == {"pass"}
    assert verdicts(spring, **keys, options={"damping": 0.1}) == {"fail"}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "nothing is claimed"),
        ({"conserved": "uu"}, "no field uu"),
        ({"order": 2, "ns": [8]}, "needs levels"),
        ({"exact": {"u": "x"}}, "add order, or max_error"),
        ({"exact": {"rieman": {}}, "max_error": 1}, "did you mean riemann"),
        ({"exact": {"u": "q*x"}, "max_error": 1}, "q has no value"),
        ({"exact": SOD | {"u": "x"}, "max_error": 1}, "stands alone"),
        ({"bounded": {"u/maximum(u)": [0, 1]}}, "reduce it too"),
        ({"bounded": {"at(u, 7)": [0, 1]}}, "outside the points"),
        ({"conserved": "a", "definitions": {"a": "b", "b": "a"}}, "circle"),
        ({"conserved": "u", "parameters": {"a": "b", "b": "a"}}, "circle"),
        ({"conserved": "u", "command": "sim"}, "give one of"),
        ({"same": {"a": {"map": {"w": "u"}}}}, "we have no w"),
        ({"quantities": "u", "ns": NS}, "must be one number"),
    ],
)
def test_a_faulty_entry_is_refused_with_a_remedy(keys, words):
    with pytest.raises(InputError, match=words):
        results(heat, **{"ns": [8], **keys})
