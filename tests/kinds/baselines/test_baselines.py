"""`baseline`: what each sort of change to a real solver is taken for."""

import random
import zipfile
from functools import partial

import numpy as np
import pytest
from helpers.balance_laws import ring, trajectory, tube
from helpers.flows import heat, plate, printed, sod

from physverify import InputError, run_data_checks, run_refinement_checks, run_simulation_checks
from physverify.core import supervisor
from physverify.kinds.baselines import storage
from physverify.numerics.hats import local_means
from physverify.numerics.meshes import Mesh
from physverify.reports import html_report
from physverify.tools.review.growth import growth

NS = [16, 32, 64, 128]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "stored.npz"


@pytest.fixture
def store(path, monkeypatch):
    def stored(subject, run=run_simulation_checks, **keys):
        with monkeypatch.context() as patch:
            patch.setattr(supervisor.current, "takes_answers", True)
            patch.setattr(supervisor.current, "take_answer", lambda write, *_: write(path))
            run(subject, baseline=str(path), **keys)

    return stored


@pytest.fixture
def change(store, path):
    """Store one solver's answer, and judge another's by it."""

    def judged(old, new, run=run_simulation_checks, **keys):
        store(old, run, **keys)
        return run(new, baseline=str(path), **keys).results[-1]

    return judged


def each(snapshots, **changes):
    return [{**x, **{k: change(x) for k, change in changes.items()}} for x in snapshots]


def test_round_off_is_no_change(change):
    result = change(heat, lambda n: each(heat(n), u=lambda x: x["u"] * (1 + 2e-16)), ns=NS)
    assert result.reason == "unchanged" and "at 4 levels" in result.message


@pytest.mark.parametrize("factor", [1.0001, 1.01, 2])
def test_a_wrong_factor_changes_the_limit(change, factor):
    result = change(ring, lambda n: ring(n, k=0.4 * factor), ns=NS)
    assert result.reason == "limit-changed" and "It is alike at t = 0," in result.message


@pytest.mark.slow
def test_a_tiny_fault_shows_through_a_shock_and_another_scheme_passes(change):
    keys = {"ns": [50, 100, 200, 400]}
    assert change(tube, lambda n: tube(n, work=1.0001), **keys).reason == "limit-changed"
    result = change(sod, tube, **keys)
    assert result.reason == "same-limit" and "more accurate" in result.message
    assert max(result.evidence["ruled_out"].values()) < 0.05
    assert change(sod, lambda n: tube(n, pressure=1.05), **keys).reason == "limit-changed"


@pytest.mark.slow
def test_waves_that_no_level_resolves_yet_are_not_blamed(change):
    def early(solve):
        return lambda n: [*solve(n, t_end=0.002, frames=2), *solve(n, frames=5)[1:]]

    def smeared(n, **keys):
        return each(
            sod(n, **keys),
            rho=lambda x: np.convolve(np.pad(x["rho"], 1, "edge"), [1, 2, 1], "valid") / 4,
        )

    assert change(early(sod), early(smeared), ns=[26, 52, 104, 208]).reason != "limit-changed"


def test_a_lost_order_fails_and_a_gained_one_passes(change):
    def upwind(n):
        return ring(n, extra=lambda x, t, u: 0.1 * n * (np.roll(u, 1) - 2 * u + np.roll(u, -1)))

    keys = {"ns": [32, 64, 128, 256]}
    result = change(ring, upwind, **keys)
    assert result.reason == "accuracy-lost" and "its order fell" in result.message
    assert "times more accurate" in change(upwind, ring, **keys).message


def test_nodes_in_place_of_cells_have_the_same_limit(change):
    assert change(heat, lambda n: heat(n, nodes=True), ns=NS).reason == "same-limit"


def test_a_fault_that_has_died_away_by_the_end_is_found_earlier(change):
    def settling(rate):
        return lambda n: each(ring(n, frames=9), u=lambda x: 1 + x["u"] * np.exp(-rate * x["t"]))

    result = change(settling(40), settling(41), ns=NS)
    assert result.reason == "limit-changed" and "away at t = 0.125" in result.message


@pytest.mark.parametrize("ns", [[400], [100, 200, 400]])
def test_a_fault_between_the_moments_of_a_log_or_of_snapshots_fails(change, ns):
    def log(n, factor=1):
        rows = trajectory(lambda t, y: -y, [1], "q", 4, n)
        return rows | {"q": np.where(abs(rows["t"] - 1.06) < 0.04, factor, 1) * rows["q"]}

    def fields(n, factor=1):
        return each(ring(n // 10), u=lambda x: x["u"] * (factor if 0.35 < x["t"] < 0.45 else 1))

    for solve in (log, fields):
        result = change(solve, partial(solve, factor=2), ns=ns)
        assert result.reason == "answer-changed" and "far less before and after" in result.message


def test_a_level_that_blew_up_sets_no_scale(change):
    def unstable(n):
        return each(
            heat(n), u=lambda x: x["u"] + (n == 64) * 1e50 * x["t"] * (-1.0) ** np.arange(n)
        )

    assert change(unstable, lambda n: heat(n, kappa=0.7), ns=[8, 16, 32, 64]).status == "FAIL"


def test_an_iteration_s_tolerance_is_no_physics(change):
    def stopped_early(n):
        return each(heat(n), u=lambda x: x["u"] + 1e-10 * n * x["t"] * np.sin(np.pi * x["x"]))

    assert change(stopped_early, heat, ns=NS).ok


def test_the_tail_of_a_spectrum_counts_and_noise_does_not(change):
    tail, noise = (
        np.exp(-np.arange(40) / 1.2),
        np.abs(np.random.default_rng(0).normal(size=(2, 20))),
    )
    wrong = np.r_[tail[:-5], 10 * tail[-5:]]
    assert change({"s": tail}, {"s": wrong}, run_data_checks).reason == "answer-changed"
    old, new = ({"s": np.r_[tail[:20], 1e-17 * x]} for x in noise)
    assert change(old, new, run_data_checks).ok


def test_a_change_finer_than_the_local_means_is_no_pass(change):
    def rippled(n):
        return each(heat(n), u=lambda x: x["u"] + 0.05 * (-1.0) ** np.arange(n))

    assert change(heat, rippled, ns=[64, 128, 256], domain={"x": [0, 1]}).status == "FAIL"


@pytest.mark.parametrize(
    ("new", "words"),
    [
        (lambda n: each(heat(n), u=lambda x: x["u"] * (np.nan if x["t"] else 1)), "not finite"),
        (lambda n: [{"t": x["t"], "x": x["x"], "T": x["u"]} for x in heat(n)], "no longer has u"),
        (lambda n: heat(n)[:3], "the run ends at t = 0.02"),
        (lambda n: each(heat(n), x=lambda x: 2 * x["x"]), "the domain has x from 0 to 2"),
        (lambda n: each(heat(n), u=lambda x: x["u"] * 1e30 ** (n * x["t"])), "u"),
        (lambda n: each(heat(n), u=lambda x: 0 * x["u"]), "u"),
    ],
)
def test_output_that_is_broken_missing_or_of_another_problem_fails(change, new, words):
    result = change(heat, new, ns=NS[:3])
    assert result.status == "FAIL" and words in result.message


def test_a_run_in_which_nothing_happens_is_no_evidence(change):
    def still(n):
        return each(heat(n), u=lambda x: 1 + 0 * x["u"])

    assert change(still, still, ns=NS[:2]).reason == "all-zero"


def test_other_digits_are_no_other_limit(change):
    assert change(heat, lambda n: printed(heat(n)), ns=NS[:3]).ok
    assert change(lambda n: printed(heat(n), 5), heat, ns=NS[:3]).ok


def lorenz(nudge=0.0, rho=28, push=0.0):
    def rate(t, y):
        return np.array(
            [
                10 * (y[1] - y[0]) + push * (t > 40),
                y[0] * (rho - y[2]) - y[1],
                y[0] * y[1] - 8 * y[2] / 3,
            ]
        )

    return lambda n: trajectory(rate, [1 + nudge, 1, 20], "abc", 60, n, rows=100)


@pytest.mark.slow
def test_round_off_that_chaos_amplifies_is_told_from_a_fault(change):
    keys = {"ns": [2000, 4000, 8000]}
    result = change(lorenz(), lorenz(nudge=1e-15), **keys)
    assert result.ok and "after which the flow is chaotic" in result.message
    assert change(lorenz(), lorenz(rho=28.003), **keys).reason == "limit-changed"
    assert change(lorenz(), lorenz(push=5), **keys).reason == "answer-changed"
    assert change(lorenz(), lorenz(nudge=1e-15), ns=[4000]).reason == "too-sensitive"


@pytest.mark.parametrize(
    ("noise", "keys", "reason"),
    [
        (1e-12, {}, "unchanged"),
        (1e-6, {}, "answer-changed"),
        (1e-6, {"rtol": 1e-5}, "unchanged"),
        (1e-6, {"atol": 1e-5}, "unchanged"),
        (1e-4, {"rtol": 1e-5}, "answer-changed"),
    ],
)
def test_one_level_is_held_to_a_tolerance(change, noise, keys, reason):
    result = change(lambda: plate(12), lambda: plate(12, noise=noise), **keys)
    assert result.reason == reason and ("ns with three" in result.advice) == (not result.ok)


def test_the_spread_of_a_variant_tells_noise_at_one_level(change):
    def noisy(size):
        return lambda threads: plate(12, noise=size * threads)

    keys = {"parameters": {"threads": 1}, "args": ["threads"]}
    keys["same"] = {"more": {"parameters": {"threads": 2}, "rtol": 1e-3}}
    assert "within the spread" in change(noisy(1e-6), noisy(2e-6), **keys).message
    assert change(noisy(1e-6), noisy(1e-4), **keys).reason == "answer-changed"


def chain(force, **columns):
    """Log a ring of springs, whose total momentum is zero but for round-off."""
    x, log = np.sin(np.arange(32) ** 2), {"t": [], "kinetic": [], "P": []}
    v = (x - x.mean())[::-1]
    for step in range(1, 601):
        pull = force(np.roll(x, -1) - x)
        v = v + 0.01 * (pull - np.roll(pull, 1))
        x = x + 0.01 * v
        for name, value in zip(log, (step / 100, v @ v / 2, v.sum() or 1e-16), strict=True):
            log[name] += [value] * (step % 10 == 0)
    return {name: np.array(values) for name, values in (log | columns).items()}


@pytest.mark.parametrize("as_a_log", [False, True])
def test_a_column_of_round_off_only_warns_and_hides_no_fault(change, as_a_log):
    def judged(old, new, **keys):
        if as_a_log:
            return change(lambda: old, lambda: new, args=[], **keys)
        return change(old, new, run_data_checks, **keys)

    old, rewritten = chain(lambda d: d + 0.7 * d**3), chain(lambda d: d * (1 + 0.7 * d * d))
    result = judged(old, rewritten)
    assert (result.reason, result.tested) == ("no-scale", False)
    assert "kinetic differs" in judged(old, chain(lambda d: d + 0.71 * d**3)).message
    assert judged(old, rewritten, fields=["P"]).reason == "answer-changed"
    wave, jumpy = 1e-15 * np.sin(3 * old["t"]), np.random.default_rng(0).normal(size=(2, 60))
    for was, now in (
        (wave, np.roll(wave, 1)),
        (1e-15 * jumpy[0], 2e-15 * jumpy[0]),
        (1e-15 * jumpy[0], 0 * wave),
        1e-15 * (30 + jumpy),
        (old["P"], 1e-9 * jumpy[0]),
    ):
        assert judged(old | {"P": was}, old | {"P": now}).reason == "answer-changed"
    plasma = {"t": old["t"], "n": 1e20 * (10 + np.sin(old["t"]))}
    fields = [plasma | {"E": 3e4 * np.sin(pace * old["t"])} for pace in (20, 24)]
    assert judged(*fields).reason == "answer-changed"


@pytest.mark.parametrize("run", [run_data_checks, run_simulation_checks])
@pytest.mark.parametrize(
    ("name", "is_a_timing"),
    [("Wall[s]", True), ("wall time (ms)", True), ("wall_s", True), ("wall_temp_min", False)],
)
def test_a_timing_is_left_out_and_a_wall_is_not(change, run, name, is_a_timing):
    tables = [chain(np.sin, **{name: speed * np.arange(60.0)}) for speed in (1, 2)]
    if run is run_simulation_checks:
        assert change(*(x.copy for x in tables), args=[]).ok == is_a_timing
    else:
        assert change(*tables, run).ok == is_a_timing


def test_a_stored_timing_that_is_now_left_out_is_not_missed(store, path):
    table = chain(np.sin, wall_s=np.zeros(60))
    store(table, run_data_checks, fields=list(table))
    assert run_data_checks(table, baseline=str(path)).results[-1].reason == "unchanged"


def test_a_stored_timing_alone_is_no_evidence(store, path):
    table = chain(np.sin, wall_s=np.arange(60.0))
    store(table, run_data_checks, fields=["wall_s"])
    assert not run_data_checks(table, baseline=str(path)).results[-1].ok


TABLE = {"t": [0.0, 1.0, 2.0], "n": [1.234e20, 2.5e20, 3.1e20], "p": [1e-9, 2.123e-9, 3e-9]}


@pytest.mark.parametrize(
    ("changes", "keys", "words"),
    [
        ({}, {}, "nothing changed in t, n, p"),
        ({"cpu": [1, 2, 4], "note": ["a", "b", "c"]}, {}, "nothing changed"),
        ({"p": [1e-9, 2.2e-9, 3e-9]}, {}, "at row = 2"),
        ({"p": [1e-9, 2.2e-9, 3e-9]}, {"rtol": 0.1}, "nothing changed"),
        ({"p": [1e-9, 2.2e-9, 3e-9]}, {"fields": "n"}, "nothing changed in n"),
        ({"p": [1e-9, 2.2e-9, 3e-9]}, {"where": "t < 0.5"}, "nothing changed"),
        ({"p": [1e-9, float("nan"), 3e-9]}, {}, "sound before"),
        ({"p": [1e-9, 2.123e-9]}, {}, "p has 2 values, and had 3"),
    ],
)
def test_each_column_of_a_table_is_held_on_its_own_scale(change, changes, keys, words):
    result = change(TABLE, TABLE | changes, run_data_checks, **keys)
    assert words in result.message and result.ok == words.startswith("nothing")


def test_fields_may_leave_out_units_and_must_all_be_stored(store, path):
    table = {"c (mol/L)": [1.25, 2.5], "T (K)": [300.5, 310.5], "wall (ms)": [3.5, 4.5]}
    store(table, run_data_checks)

    def judged(changes, **keys):
        return run_data_checks(table | changes, baseline=str(path), **keys).results[0]

    assert judged({"wall (ms)": [9.5, 8.5]}).reason == "unchanged"
    assert judged({"c (mol/L)": [1.25, 9.5]}, fields=["c"]).reason == "answer-changed"
    assert judged({}, fields=["wall"]).reason == "no-baseline"
    known, worse = (
        judged({"T (K)": [900.5, 1.5]}),
        judged({"T (K)": [900.5, 1.5], "c (mol/L)": [1.25, 2.75]}),
    )
    assert growth(known, known) == "" and growth(known, worse) == "not in c (mol/L)"


def area(weight=1.0, is_midpoint=False):
    def rule(n):
        x = (np.arange(n) + 0.5) / n if is_midpoint else np.linspace(0, 1, n + 1)
        values = weight * np.exp(x)
        return {"area": (values.sum() - (0 if is_midpoint else values[[0, -1]].sum() / 2)) / n}

    return rule


def test_a_refinement_s_quantity_has_a_baseline(change):
    keys = {"run": run_refinement_checks, "ns": [8, 16, 32, 64], "order": 2, "quantity": "area"}
    assert change(area(), area(), **keys).reason == "unchanged"
    assert "2 times more accurate" in change(area(), area(is_midpoint=True), **keys).message
    assert change(area(), area(1.0001), **keys).reason == "limit-changed"
    assert change(area(), area(1.01, is_midpoint=True), **keys).reason == "limit-changed"
    with pytest.raises(InputError, match="holds a quantity"):
        run_refinement_checks(area(), ns=[8, 16], order=2, baseline="x")


def test_a_file_is_small_and_the_same_for_the_same_numbers(store, path):
    def wave(n):
        x = (np.arange(n) + 0.5) / n
        return [
            {
                "t": t,
                "x": x[:, None] + 0 * x,
                "y": x + 0 * x[:, None],
                "u": np.sin(x + t)[:, None] * x,
            }
            for t in range(9)
        ]

    store(wave, ns=[64, 128, 256])
    first = path.read_bytes()
    store(wave, ns=[64, 128, 256])
    assert path.read_bytes() == first and len(first) < 100_000
    assert all(np.load(path, allow_pickle=False)[name] is not None for name in np.load(path).files)


def test_a_baseline_that_is_missing_outdated_or_too_new_closes_the_gate(store, path):
    def trouble(**keys):
        (result,) = run_simulation_checks(heat, baseline=str(path), **keys).results
        assert result.reason == "no-baseline" and "physverify bless" in result.advice
        return result.message

    assert "does not exist" in trouble(ns=[8, 16])
    store(heat, ns=[8, 16])
    assert "outdated" in trouble(ns=[8, 16, 32])
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("physverify-baseline.json", '{"version": 2}')
    assert "later physverify" in trouble(ns=[8, 16])
    path.write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "git-lfs" in trouble(ns=[8, 16])


def test_a_damaged_file_is_refused_or_gives_the_same_numbers(store, path):
    store(heat, ns=[8, 16])
    whole, sound, draw = path.read_bytes(), storage.read(path), random.Random(0)
    for _ in range(200):
        damaged, at = bytearray(whole), draw.randrange(len(whole))
        damaged[at:] = b"" if draw.random() < 0.2 else [draw.randrange(256), *whole[at + 1 :]]
        path.write_bytes(damaged)
        try:
            found = storage.read(path)
        except InputError:
            continue
        assert np.array_equal(found.fields["u"].means, sound.fields["u"].means)


@pytest.mark.parametrize("axes", [1, 2, 3])
def test_local_means_are_linear_and_the_same_for_a_grid_and_its_points(axes):
    draw, shape = np.random.default_rng(axes), (70, 31, 17)[:axes] if axes < 3 else (9, 8, 7)
    lines = np.meshgrid(*(np.linspace(0, 1, n) for n in shape), indexing="ij", sparse=True)
    grid = Mesh(shape, dict(zip("xyz", lines, strict=False)))
    points = Mesh((grid.size,), {k: grid.flat(x)[::-1] for k, x in grid.coordinates.items()})
    one, other = draw.normal(size=(2, *shape))
    means = local_means(grid, one)
    assert np.allclose(local_means(points, one.ravel()[::-1]), means)
    assert np.allclose(
        local_means(grid, 3 + 2 * one - other), 3 + 2 * means - local_means(grid, other)
    )


def test_the_page_shows_old_new_and_their_difference(store, path):
    def sheet(factor):
        def solve(n):
            x, y = (np.arange(n) + 0.5) / n, (np.arange(2 * n) + 0.5) / n
            return {"x": x, "y": y, "u": np.sin(factor * x[:, None] * y) + 1 / n**2}

        return solve

    store(sheet(1), ns=[8, 16, 32])
    page = html_report.render(run_simulation_checks(sheet(1.1), ns=[8, 16, 32], baseline=str(path)))
    for words in ("the old u", "the new u", "u at the end, n = 32", "the difference by level"):
        assert words in page
