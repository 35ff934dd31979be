"""Stencils and grid spacings, as `scan` reads them."""

import pytest
from helpers.scans import scanned, spoiled

INCONSISTENT, SCALE = "stencil-inconsistent", "stencil-scale"

HEAT = "v = u.copy()\nu[1:-1] += nu*dt/dx**2 * (v[2:] - 2*v[1:-1] + v[:-2])"
SLOPE = "def f(v, dx):\n    dvdx = (v[:, 2:] - v[:, :-2]) / (2*dx)"
WIDE = "g = (-f(x + 2*h) + 8*f(x + h) - 8*f(x - h) + f(x - 2*h)) / (12*h)"
CURVED = "u_xx = (u[i+1] - 2*u[i] + u[i-1]) / h**2"
FIVE_POINTS = "r = (p[i+1, j] + p[i-1, j] + p[i, j+1] + p[i, j-1] - 4*p[i, j]) / h**2"
ROLLED = "def ddx(f, dx):\n    return (np.roll(f, -1) - np.roll(f, 1)) / (2*dx)"
LIST = "d2_stencil = [1/90, -3/20, 3/2, -49/18,\n    3/2, -3/20, 1.0/90]"
KERNEL = "laplace_kernel = [[0, 1, 0],\n    [1, -4, 1], [0, 1, 0]]"


@pytest.mark.parametrize(
    ("source", "right", "wrong", "rule", "words"),
    [
        (HEAT, "+ v[:-2]", "- v[:-2]", INCONSISTENT, "v[:-2] has the weight -1; with 1 this"),
        (HEAT, "2*v", "v", INCONSISTENT, "v[1:-1] has the weight -1; with -2 this"),
        (WIDE, "+ f(x - 2", "- f(x - 2", INCONSISTENT, "f(x - 2 * h) has the weight -1; with 1"),
        (CURVED, "2*u[i] + u", "3*u[i] + 2*u", INCONSISTENT, "so it grows as h shrinks"),
        (WIDE, "12*h", "21*h", SCALE, "gives 4/7 times derivative 1"),
        (FIVE_POINTS, "4*p", "2*p", INCONSISTENT, "the weights sum to 2, not 0"),
        (SLOPE, "] - v", "] + v", INCONSISTENT, "the weights sum to 2, not 0"),
        (SLOPE, "(2*dx)", "2*dx", SCALE, "need dx^-1, and have dx^1"),
        (ROLLED, "(2*dx)", "dx", SCALE, "gives 2 times derivative 1"),
        ("u_xx = (u[2:] - 2*u[1:-1] + u[:-2]) / dx**2", "**2", "", SCALE, "need dx^-2"),
        ("s = (-3*u[0] + 4*u[1] - u[2]) / (2*dy)", "- u", "+ u", INCONSISTENT, "1; with -1"),
        ("q = (u[(i+1) % n] - 2*u[i] + u[i-1]) / dx2", "+ u", "- u", INCONSISTENT, "-1; with 1"),
        (LIST, "1.0/90", "1/60", INCONSISTENT, "d2_stencil[6] is 1/60; with 1/90"),
        ("stencil = {-2: 1, -1: -8, 1: 8, 2: -1}", " 8", " 6", INCONSISTENT, "[1] is 6; with 8"),
        (KERNEL, "-4", "-3", INCONSISTENT, "the middle one would be -4"),
        ("lap = diags([1, -2, 1], [-1, 0, 1])", "2, 1", "2, -1", INCONSISTENT, "is -1; with 1"),
    ],
)
def test_a_faulty_stencil_is_found(tmp_path, source, right, wrong, rule, words):
    sound = scanned(tmp_path, source)
    assert (sound.places, sound.counts["stencils"]) == ([], 1)
    faulty, line = spoiled(source, right, wrong)
    found = scanned(tmp_path, faulty)
    assert found.places == [(rule, line)]
    assert words in found.message


@pytest.mark.parametrize(
    "source",
    [
        "mass = (u[2:] + 4*u[1:-1] + u[:-2]) / (6*dx)",
        "kinetic = -(psi[2:] - 2*psi[1:-1] + psi[:-2]) / (2*dx**2)",
        "viscosity = (u[2:] - 2*u[1:-1] + u[:-2]) / (2*dx)",
        "dudx = (3*u[i+1] + 3*u[i] - 7*u[i-1] + u[i-2]) / (8*dx)",
        "dpdx = (27*(p[2:-1] - p[1:-2]) - (p[3:] - p[:-3])) / (24*dx)",
        "grad = (T[1:] - T[:-1]) * h",
        "past = (18*u[n] - 9*u[n-1] + 2*u[n-2]) / (6*dt)",
        # Fluxes, which are differenced once more
        "r = np.diff((u[:-3] - 27*u[1:-2] + 27*u[2:-1] - u[3:]) / (24*h*h))",
        "q = (u[:-3] - 15*u[1:-2] + 15*u[2:-1] - u[3:]) / (12*h**2)\nr = D @ q",
        "r = np.diff((-u[:-3] + 7*u[1:-2] + 7*u[2:-1] - u[3:]) / (12*dx))",
        "q = (-u[i-1] + 4*u[i] + u[i+1]) / (4*dx)",
        # At an edge
        "lap[0] = 2*(u[1] - u[0]) / dx**2",
        "lap[n] = (-u[n-2] + 16*u[n-1] - 29*u[n]) / (12*dx**2)",
        "dudx[0] = (u[1] - u[-2]) / (2*dx)",
        # In parts
        "lap = (u[i+1] + u[i-1] - 4*u[i]) / h**2 + (up + down) / h**2",
        "lap = (u[i+1] + u[i-1] - 4*u[i]) / h**2\nlap += (up + down) / h**2",
        "a = (u[i+1, j] - 4*u[i, j] + u[i-1, j]) / h**2\nb = (u[i, j+1] + u[i, j-1]) / h**2",
        # Scaled elsewhere
        "dudx = (u[2:] - u[:-2]) / dx\ndudx *= 0.5",
        "dudx = (u[2:] - u[:-2]) / dx\nv = np.divide(dudx, 2)",
        "dx = x[i+1] - x[i-1]\ndydx = (y[i+1] - y[i-1]) / dx",
        # Lists
        "laplacian_sharpen = [[0, -1, 0], [-1, 5, -1], [0, -1, 0]]",
        "half_stencil = [-205/72, 8/5, -1/5, 8/315, -1/560]",
        "stencil = [-0.02651995, 0.18941314, -0.79926643, 0, 0.79926643, -0.18941314, 0.02651995]",
        "one_less_laplacian = diags([-1, 3, -1], [-1, 0, 1])",
    ],
)
def test_what_only_looks_like_a_faulty_stencil_is_left_alone(tmp_path, source):
    assert scanned(tmp_path, source).places == []


def test_a_sound_term_does_not_excuse_a_faulty_one_beside_it(tmp_path):
    source = """
        lap = ((u[i+1, j] - 2*u[i, j] + u[i-1, j]) / h**2
               + (u[i, j+1] - 2*u[i, j] - u[i, j-1]) / h**2)
    """
    assert scanned(tmp_path, source).places == [(INCONSISTENT, 2)]


@pytest.mark.parametrize(
    ("grid", "right", "wrong", "words"),
    [
        ("0, L, n", "L / (n - 1)", "L / n", "one cell more than x"),
        ("a, b, num=n + 1", "(b - a) / (len(x) - 1)", "(b - a) / len(x)", "one cell more than x"),
        ("0, L, n, endpoint=False", "L / n", "L / (n - 1)", "one cell fewer than x"),
        ("0, L, n", "L / (n - 1)", "L / (n + 1)", "two cells more than x"),
        ("0, 1, 100", "1 / 99", "0.01", "one cell more than x"),
        ("-L, L, n", "2*L / (n - 1)", "L / (n - 1)", "x does not start at 0"),
        ("0, L, n", "L / (n - 1)", "L / (m - 1)", "cells of y, not of x"),
    ],
)
def test_a_spacing_must_be_that_of_its_grid(tmp_path, grid, right, wrong, words):
    source = f"x = np.linspace({grid})\ny = np.linspace(0, H, m)\ndx = "
    sound = scanned(tmp_path, source + right)
    assert (sound.places, sound.counts["grid_spacings"]) == ([], 1)
    found = scanned(tmp_path, source + wrong)
    assert found.places == [("linspace-spacing", 3)]
    assert words in found.message
    assert "dx = x[1] - x[0]" in found.results[0].advice


def test_a_spacing_is_reported_once_and_may_be_the_right_one_of_the_two(tmp_path):
    source = "self.deltax = L / n\ndx = self.deltax\nself.xs = linspace(0, L, n)"
    (result,) = scanned(tmp_path, source).results
    assert result.location.line == 1
    assert "If it is periodic, the spacing is right, and linspace needs endpoint" in result.advice


@pytest.mark.parametrize(
    "source",
    [
        "dx = L/n\nx = linspace(dx/2, L - dx/2, n)",
        "dx = L/n\nx = linspace(0, L, n + 1)[:-1]",
        "dx = L/n\nn += 1\nx = linspace(0, L, n)",
        "dx = L/n\nx = linspace(0, L, n, **options)",
        "dx = L/n\nx = linspace(0, L, n, endpoint=is_closed)",
        "dx = L/(n - 1)\nx = linspace(0, 1, n)",
        "dx = L/n\ny = linspace(0, L, n)",
        "dt = T/n\nt = linspace(0, T, n)\nplt.plot(t, run(dt))",
        "if periodic:\n    dx = L/n\nelse:\n    x = linspace(0, L, n)",
        "x = linspace(0, L, len(x))\ndx = L",
    ],
)
def test_a_spacing_that_may_be_of_another_grid_is_left_alone(tmp_path, source):
    assert scanned(tmp_path, source).places == []
