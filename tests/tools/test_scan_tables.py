"""Runge-Kutta tables, in each layout that `scan` reads."""

import random
from fractions import Fraction

import pytest
from helpers.scans import scanned, spoiled
from scipy.integrate import RK45

ROW_SUM, ORDER = "tableau-row-sum", "tableau-order"

RK4_STEP = """
    def rk4(f, t, y, h):
        k1 = f(t, y)
        k2 = f(t + h/2, y + h/2*k1)
        k3 = f(t + 0.5*h, y + h*k2/2)
        k4 = f(t + h, y + h*k3)
        return y + h*(k1 + 2*k2 + 2*k3 + k4)/6
"""
PAIR = """
    A = [[], [1/5], [3/40, 9/40], [3/10, -9/10, 6/5], [-11/54, 5/2, -70/27, 35/27],
         [1631/55296, 175/512, 575/13824, 44275/110592, 253/4096]]
    b = [37/378, 0, 250/621, 125/594, 0, 512/1771]
    bhat = [2825/27648, 0, 18575/48384, 13525/55296, 277/14336, 1/4]
    e = [-277/64512, 0, 6925/370944, -6925/202752, -277/14336, 277/7084]
    c = [0, 1/5, 3/10, 3/5, 1, 7/8]
"""
# Kutta's method beside an implicit one on the same nodes, with a first guess for each stage.
IN_PARTS = """
    explicit = ([1/2], [-1, 2])
    lower = ([1/4], [0, 1])
    guess = ([1], [-1, 2])
    diagonal = [0, 1/4, 0]
    b = [1/6, 2/3, 1/6]
    c = [1/2, 1]
"""
KUTTA = "A = [[0, 0, 0], [1/2, 0, 0], [-1, 2, 0]]\nb = [1/6, 2/3, 1/6]\nc = [0, 1/2, 1]\n"

# layout -> (a right source, a part of it, a slip for that, the rule, the mend)
LAYOUTS = {
    "arrays": (
        """
        A = np.array([[0, 0, 0, 0], [0.5, 0, 0, 0], [0, 0.5, 0, 0],
                      [0, 0, 1.0, 0]])
        b = np.array([1, 2, 2, 1]) / 6
        c = np.array([0, 0.5, 0.5, 1])
        """,
        *("1.0", "0.5", ROW_SUM, "A[3][2] is 1/2; with 1 the method has order 4"),
    ),
    "zeros": (
        """
        A = np.zeros((4, 4))
        A[1, 0] = 1/3
        A[2][0] = -1/3
        A[2, 1] = 1
        A[3, :3] = [1, -1, 1]
        b = [1/8, 3/8, 3/8, 1/8]
        c = [0, 1/3, 2/3, 1]
        """,
        *("-1/3", "1/3", ROW_SUM, "A[2, 0] is 1/3; with -1/3"),
    ),
    "entries by their indices": (
        """
        a = {(2, 1): 1/3, (3, 1): -1/3, (3, 2): 1,
             (4, 1): 1, (4, 2): -1, (4, 3): 1}
        b = {1: 1/8, 2: 3/8, 3: 3/8, 4: 1/8}
        """,
        *("3: 3/8", "3: 3/5", ORDER, "b[3] is 3/5; with 3/8"),
    ),
    "as on paper": (
        """
        butcher = [[0, 0, 0, 0, 0], [1/2, 1/2, 0, 0, 0], [1/2, 0, 1/2, 0, 0], [1, 0, 0, 1, 0],
                   [0, 1/6, 1/3, 1/3, 1/6]]
        """,
        *("1/3, 1/6", "1/6, 1/6", ORDER, "butcher[4][3] is 1/6; with 1/3"),
    ),
    "implicit, with roots": (
        """
        r = sqrt(3)
        gauss = Tableau(order=4, b=[1/2, 1/2], c=[1/2 - r/6, 1/2 + r/6], a=[[1/4, 1/4 - r/6],
                        [1/4 + r/6, 1/4]])
        """,
        *("1/4 + r", "1/4 - r", ROW_SUM, "with 0.538675"),
    ),
    "fractions in an initialiser": (
        """
        class Ralston:
            def __init__(self):
                self.a = [[], [F(1, 2)], [0, F(3, 4)]]
                self.b = [F("2/9"), F(1, 3), F(4, 9)]
                self.c = [0, 0.5, 0.75]
        """,
        *("F(3, 4)", "F(3, 5)", ROW_SUM, "a[2][1] is 3/5; with 3/4 the method has order 3"),
    ),
    "embedded weights": (PAIR, "1/4]", "1/2]", ORDER, "bhat[5] is 1/2; with 1/4"),
    "error weights": (PAIR, "7084", "7048", ORDER, "277/7084 the error estimate has order 4"),
    "a separate diagonal": (
        """
        p = ([1/4], [0, 1])
        q = [0, 1/4, 0]
        r = [1/6, 2/3, 1/6]
        s = [0, 1/2, 1]
        """,
        *("[0, 1]", "[0, 2]", ROW_SUM, "p[1][1] is 2; with 1 the method has order 4"),
    ),
    "nodes in a column, and weights apart": (
        """
        stages = [[0, 0, 0, 0], [1/2, 1/2, 0, 0], [1, -1, 2, 0]]
        final = [[0, 1/6, 2/3, 1/6], [0, 0, 1, 0]]
        """,
        *("2/3", "3/2", ORDER, "final[0][2] is 3/2; with 2/3"),
    ),
    "by columns": (
        "m = [[0, 1/2, -1],\n[0, 0, 2], [0, 0, 0]]\nw = [1/6, 2/3, 1/6]\nt = [0, 1/2, 1]",
        *("-1", "1", ROW_SUM, "m[0][2] is 1; with -1"),
    ),
    "a dict for each part": (
        """
        A = {"euler": [[0]], "kutta": [[], [1/2], [-1, 2]]}
        B = dict(euler=[1],
                 kutta=[1/6, 2/3, 1/6])
        """,
        *("2/3", "1/3", ORDER, "B['kutta'][1] is 1/3; with 2/3"),
    ),
    "dicts that are filled by method": (
        """
        a, b = {}, {}
        a[Scheme.KUTTA] = np.zeros((3, 3))
        a[Scheme.KUTTA][1, 0] = 1/2
        a[Scheme.KUTTA][2] = [-1, 2, 0]
        b[Scheme.KUTTA] = [1/6, 2/3, 1/6]
        """,
        *("2/3", "3/2", ORDER, "b[Scheme.KUTTA][1] is 3/2; with 2/3"),
    ),
    "a stage's time": (RK4_STEP, "t + h,", "t + h/2,", ROW_SUM, "k4, in steps, is 1/2; with 1"),
    "a stage's weight": (RK4_STEP, "2*k3", "k3", ORDER, "k3 in result is 1/6; with 1/3"),
    "a lost divisor": (RK4_STEP, "k4)/6", "k4)", ORDER, "weights sum to 6, and must sum to 1"),
    "convex stages": (
        '''
        def advance(u, dt, L):
            """The third-order method of Shu and Osher."""
            u1 = u + dt*L(u)
            u2 = 0.75*u + 0.25*(u1 + dt*L(u1))
            return 1/3*u + 2/3*(u2 + dt*L(u2))
        ''',
        *("1/3*u + 2/3", "2/3*u + 1/3", ORDER, "weights sum to 1/2"),
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_slip_is_found_on_its_line_with_its_mend(tmp_path, layout):
    source, right, wrong, rule, mend = LAYOUTS[layout]
    sound = scanned(tmp_path, source)
    assert (sound.places, sound.counts["runge_kutta_tables"]) == ([], 1)
    faulty, line = spoiled(source, right, wrong)
    found = scanned(tmp_path, faulty)
    assert found.places == [(rule, line)]
    assert mend in found.message


@pytest.mark.parametrize("heading", ["order = 4", "# A fourth-order Runge-Kutta method"])
def test_a_sound_table_is_left_alone_whatever_is_said_of_it(tmp_path, heading):
    found = scanned(tmp_path, f"{heading}\n{KUTTA}")
    assert (found.places, found.counts["runge_kutta_tables"]) == ([], 1)


@pytest.mark.parametrize("names", ["alpha beta gamma", "c A b", "error nodes weights", "x y z"])
def test_roles_come_from_the_numbers(tmp_path, names):
    matrix, weights, nodes = names.split()
    source = f"{matrix} = [1/2, -1, 2]\n{weights} = [1/6, 2/3, 1/6]\n{nodes} = [0, 1/2, 1]"
    assert scanned(tmp_path, source).places == []
    found = scanned(tmp_path, source.replace("-1, 2", "-1, 3"))
    assert f"{matrix}[2] is 3; with 2 the method has order 3" in found.message


def test_a_slip_under_a_millionth_is_low(tmp_path):
    slips = ("0.6666669666666667", "0.6666966666666667")
    found = [scanned(tmp_path, KUTTA.replace("2/3", slip)).results for slip in slips]
    assert [result.severity for (result,) in found] == ["LOW", "HIGH"]


def test_of_two_mends_the_one_that_suits_both_weights_comes_first(tmp_path):
    merson = """
        A = [[], [1/3], [1/6, 1], [1/8, 0, 3/8], [1/2, 0, -3/2, 2]]
        b = [1/6, 0, 0, 2/3, 1/6]
        bhat = [1/10, 0, 3/10, 2/5, 1/5]
        c = [0, 1/3, 1/3, 1/2, 1]
    """
    assert scanned(tmp_path, merson).message.startswith("A[2][1] is 1; with 1/6 the method")


def test_short_decimals_lend_a_mend_no_order(tmp_path):
    """In this table 0.2 and 0.3 are exact, and would allow much if they were taken as rounded."""
    rows = [[float(entry) for entry in row] for row in RK45.A]
    due, rows[5][4] = rows[5][4], -0.5
    (result,) = scanned(tmp_path, assigned(rows, RK45.B.tolist(), RK45.C.tolist())).results
    assert "the method has order 5" in result.message
    assert result.diagnosis[0]["expected"] == pytest.approx(due, abs=1e-12)


LOOK_ALIKES = {
    "error weights alone": KUTTA.replace("1/6, 2/3, 1/6", "1/6, -1/3, 1/6"),
    "error weights named as weights": KUTTA.replace("b =", "u =") + "b = [1/6, -1/3, 1/6]",
    "a diagonal and a first guess": IN_PARTS,
    "a sound neighbour of a better method": KUTTA.replace("-1, 2", "0, 1"),
    "weights for half a step": KUTTA + "middle = [5/24, 1/3, -1/24]",
    "weights but for the last": KUTTA + "known = [1/6, 2/3, 0]",
    "the nodes of another table": KUTTA.replace("c = [0, 1/2, 1]", "c = [0, 1/2, 3/4]")
    + "R = [[], [1/2], [0, 3/4]]\nw = [2/9, 1/3, 4/9]",
    "changed in its dict": KUTTA.replace("A =", "A['k'] =").replace("-1, 2", "-1, 0")
    + "A['k'][2][1] = 2",
    "a list that is nearly an empty diagonal": KUTTA + "noise = [1, 0, 0]",
    "a short list that is nearly the nodes": KUTTA.replace("[0, 1/2, 1]", "[0, 1/2, 2]"),
    "an entry that is left out": KUTTA.replace("[0, 0, 0], [1/2, 0, 0]", "[], []"),
    "a huge entry among rounded ones": "m = [[0, 0], [0.333, 999]]\nw = [1/4, 1/2]\nv = [1/2, 1/2]",
    "two slips": KUTTA.replace("-1, 2", "0.1, 0.2"),
    "a mend to a low order for so many stages": PAIR.replace(
        "37/378, 0, 250/621", "1, 0, 0"
    ).replace("125/594, 0, 512/1771", "0, 1/2, 0"),
    "points of a lattice": """
        K, L, M = [1/2, 0, 1/4], [0, 1/2, 3/4], [2/9, 1/3, 4/9]
        W, X = [1/2, 0, 1/2], [1/2, 1/2, 0]
    """,
    "Matsuno's step": "def step(f, y, h):\n    k = f(y)\n    return y + h*f(y + h*k)",
    "rounded": """
        # Ralston's fourth-order method
        A = [[], [0.4], [0.29697761, 0.15875964], [0.21810040, -3.05096516, 3.83286476]]
        b = [0.1748, -0.5515, 1.2055, 0.1712]
        c = [0, 0.4, 0.45573725, 1]
    """,
    "a linear system": "A = [[0, 0, 0], [.5, 0, 0], [.2, .7, 0]]\nb = [.2, .3, .5]\nc = [0, .5, 1]",
    "Nystrom": """
        class RKN4:
            order, c, b = 4, [0, 1/2, 1], [1/6, 1/3, 0]
            a = [[0, 0, 0], [1/8, 0, 0], [0, 1/2, 0]]
    """,
    "Shu and Osher's form": """
        # SSP Runge-Kutta, third order
        alpha = [[1, 0, 0], [3/4, 1/4, 0], [1/3, 0, 2/3]]
        beta = [[1, 0, 0], [0, 1/4, 0], [0, 0, 2/3]]
        c = [0, 1, 1/2]
    """,
    "a triangle that is whole": """
        g = 1 - 1/sqrt(2)
        # second order
        A_im = [[g, 0], [1 - 2*g, g]]
        b = [0.5, 0.5]
        c_im = [g, 1 - g]
    """,
    "a divisor elsewhere": "# Runge-Kutta\norder = 3\n" + KUTTA.replace("1/6, 2/3, 1/6", "1, 4, 1"),
    "changed afterwards": KUTTA.replace("-1, 2", "-1, 0") + "A[2][1] = 2",
    "appended to": "order = 3\n" + KUTTA.replace(", 1/6]", "]\nb.append(1 - sum(b))"),
    "a half step": """
        def rk2(f, t, y, h):
            k1 = f(t, y)
            k2 = f(t + h/2, y + h/2*k1)
            return y + h/4*(k1 + k2)
    """,
    "a frozen time": RK4_STEP.replace("t + h/2", "t")
    .replace("t + 0.5*h", "t")
    .replace("t + h", "t"),
    "finished elsewhere": RK4_STEP.replace("k4 = f(t + h, y + h*k3)", "z = y + h*k3; k4 = g(z)"),
    "finished in a loop": RK4_STEP.replace(
        "return y + h*(k1 + 2*k2 + 2*k3 + k4)/6",
        "y += h*(k1 + k4)/6\n        for i in cells: y[i] += h*(k2[i] + k3[i])/3",
    ),
    "an order on linear problems": """
        def rk3(f, q, dt):
            k1 = f(q)
            k2 = f(q + dt/3*k1)
            return q + dt*f(q + dt/2*k2)
    """,
    "in a test": RK4_STEP.replace("rk4", "test_rk4").replace("2*k3", "k3"),
}


@pytest.mark.parametrize("case", LOOK_ALIKES)
def test_what_only_looks_wrong_is_left_alone(tmp_path, case):
    assert scanned(tmp_path, LOOK_ALIKES[case]).places == []


# The rows of A without the empty first one, and then b.
METHODS = [
    "1/3; -1/3 1; 1 -1 1; 1/8 3/8 3/8 1/8",
    "1/3; 1/6 1/6; 1/8 0 3/8; 1/2 0 -3/2 2; 1/6 0 0 2/3 1/6",
    "1/4; 3/32 9/32; 1932/2197 -7200/2197 7296/2197; 439/216 -8 3680/513 -845/4104;"
    "-8/27 2 -3544/2565 1859/4104 -11/40; 16/135 0 6656/12825 28561/56430 -9/50 2/55",
    "1/5; 3/40 9/40; 3/10 -9/10 6/5; -11/54 5/2 -70/27 35/27;"
    "1631/55296 175/512 575/13824 44275/110592 253/4096; 37/378 0 250/621 125/594 0 512/1771",
]


def listed(items):
    return "[" + ", ".join(map(str, items)) + "]"


def square(rows):
    return listed(listed([*row, *[0] * (len(rows) + 1 - len(row))]) for row in [[], *rows])


def assigned(a, b, c, indent=""):
    return f"{indent}A = {a}\n{indent}b = {listed(b)}\n{indent}c = {listed(c)}\n"


def by_name(rows, b, c):
    lines = [f"a{i}{j} = {x}" for i, row in enumerate(rows, 2) for j, x in enumerate(row, 1)]
    lines += [f"{v}{i} = {x}" for v, xs in (("b", b), ("c", c)) for i, x in enumerate(xs, 1)]
    return "\n".join(lines)


WRITERS = {
    "nested lists": lambda rows, b, c: assigned(square(rows), b, c),
    "ragged lists": lambda rows, b, c: assigned(listed(map(listed, rows)), b, c),
    "a flat triangle": lambda rows, b, c: assigned(listed(x for r in rows for x in r), b, c),
    "a dict of rows": lambda rows, b, c: assigned(
        "{" + ",\n".join(f"{i}: {listed(row)}" for i, row in enumerate(rows, 2)) + "}", b, c
    ),
    "class attributes": lambda rows, b, c: "class Method:\n" + assigned(square(rows), b, c, "  "),
    "a dict of parts": lambda rows, b, c: (
        f"M = {{'nodes': {listed(c)},\n'matrix': {square(rows)},\n'weights': {listed(b)}}}"
    ),
    "a call": lambda rows, b, c: f"m = Method({square(rows)},\n{listed(b)},\n{listed(c)})",
    "a name for each entry": by_name,
}


@pytest.mark.parametrize("layout", WRITERS)
def test_any_one_entry_is_mended_in_any_layout(tmp_path, layout):
    chance, write = random.Random(layout), WRITERS[layout]
    for method in METHODS:
        table = [list(map(Fraction, row.split())) for row in method.split(";")]
        nodes = [0, *map(sum, table[:-1])]
        right = write(table[:-1], table[-1], nodes)
        sound = scanned(tmp_path, right)
        assert (sound.places, sound.counts["runge_kutta_tables"]) == ([], 1)

        row = chance.choice(table)
        at = chance.choice([j for j, entry in enumerate(row) if entry])
        due = row[at]
        row[at] = chance.choice([-due, due * 10, due + Fraction(1, due.denominator)])
        wrong = write(table[:-1], table[-1], nodes)
        pairs = enumerate(zip(right.split("\n"), wrong.split("\n"), strict=True), 1)
        (result,) = scanned(tmp_path, wrong).results
        assert result.location.line == next(n for n, (a, b) in pairs if a != b), wrong
        assert result.diagnosis[0]["expected"] == pytest.approx(float(due)), wrong


@pytest.mark.parametrize("digits", [3, 4, 6])
def test_rounding_a_table_is_no_finding(tmp_path, digits):
    def rounded(row):
        return [f"{float(entry):.{digits}g}" for entry in row]

    a = listed(listed(rounded(row)) for row in RK45.A)
    found = scanned(tmp_path, "order = 5\n" + assigned(a, rounded(RK45.B), rounded(RK45.C)))
    assert (found.places, found.counts["runge_kutta_tables"]) == ([], 1)
