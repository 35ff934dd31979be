"""Constants, in each language that `scan` reads."""

import math
import random
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context

import pytest
import sympy
from helpers.scans import scanned, spoiled
from scipy import constants

from physverify.inputs.source_code import LANGUAGES
from physverify.tools.scan.known_constants import CONSTANTS

DIGIT, EXPONENT = "constant-digit", "constant-exponent"


@pytest.mark.parametrize(
    ("source", "right", "wrong", "rule", "words"),
    [
        ("G = 6.674e-11", "674", "764", DIGIT, "6.67430e-11: 67 is typed as 76"),
        ("SPEED_OF_LIGHT = 299_792_458", "792", "782", DIGIT, "9 is typed as 8"),
        ("area = 3.14159265358979 * r**2", "592", "52", DIGIT, "a 9 is left out"),
        ("p = dict(hbar=1.054571817e-34)", "545", "5445", DIGIT, "a 4 is doubled"),
        ("x: float = 5.670374419e-8  # Stefan", "703", "7093", DIGIT, "a 9 is added"),
        ("k_B = 1.380649e-23", "23", "22", EXPONENT, "which is 1.380649e-23"),
        ("p = {'avogadro': 6.022e23}", "e23", "e-23", EXPONENT, "which is 6.02214076e23"),
        ("hbar = 1.0546 * 10**-34", "34", "43", EXPONENT, "which is 1.054571817e-34"),
        ("q = 1.6e-19  # elementary charge, C", "19", "16", EXPONENT, "the elementary charge"),
    ],
)
def test_a_slipped_constant_is_found(tmp_path, source, right, wrong, rule, words):
    sound = scanned(tmp_path, source)
    assert (sound.places, sound.counts["constants"]) == ([], 1)
    found = scanned(tmp_path, spoiled(source, right, wrong)[0])
    assert found.places == [(rule, 1)]
    assert words in found.message


@pytest.mark.parametrize(
    ("source", "severity"),
    [
        ("pi = 3.14159275358979", "LOW"),
        ("bohr = 0.529177310903", "LOW"),  # in another unit
        ("pi = 3.14158265358979", "HIGH"),
        ("parsec = 3085677514913673", "HIGH"),  # its digits are near, and it is a tenth
    ],
)
def test_a_slip_under_a_millionth_is_low(tmp_path, source, severity):
    (result,) = scanned(tmp_path, source).results
    assert (result.reason, result.severity) == (DIGIT, severity)


# Each has the slip in a comment and a string, and then the right value once in its code.
C = '/* G = 6.764e-11;\n*/ char q = \'"\', *s = "G = 6.764e-11;"; // G = 6.764e-11\n'
FORTRAN = "! G = 6.764d-11\nprint *, 'G = 6.764d-11,'\n"
SOURCES = [
    (".py", '"""\nG = 6.764e-11\n"""  # G = 6.764e-11\nG = 6.674e-11'),
    (".c", C + "static const double G = 6.674e-11;"),
    (".h", C + "#define G (6.674e-11) /* m^3 / kg s^2 */"),
    (".cpp", C + "constexpr double G{6.674'30e-11};"),
    (".cu", C + "__constant__ float G = 6.674e-11f;"),
    (".f90", FORTRAN + "real(dp), parameter :: G = 6.674e-11_dp"),
    (".F90", FORTRAN + 'path = "C:\\"; G = 6.674d-11; unit = "SI"'),
    (".f", "C     G = 6.764D-11\n*     G = 6.764D-11\n      PARAMETER (G=6.674D-11)"),
    (".for", "c     G = 6.764D-11\n      DATA G /6.674D-11/"),
    (".jl", "#= G = 6.764e-11\n=# s = \"G = 6.764e-11,\"\nc = '#'; const G::Float64 = 6.674e-11"),
]


@pytest.mark.parametrize(("suffix", "source"), SOURCES, ids=[suffix for suffix, _ in SOURCES])
def test_each_language_is_read_apart_from_its_comments_and_strings(tmp_path, suffix, source):
    sound = scanned(tmp_path, source, f"model{suffix}")
    assert (sound.places, sound.counts["constants"]) == ([], 1)
    faulty, line = spoiled(source, "6.674", "6.764")
    for saved in (faulty.encode(), faulty.replace("\n", "\r\n").encode("utf-8-sig")):
        assert scanned(tmp_path, saved, f"model{suffix}").places == [(DIGIT, line)]


def test_every_suffix_is_read(tmp_path):
    for suffix in LANGUAGES:
        assert scanned(tmp_path, "G = 6.764e-11", f"model{suffix}").places == [(DIGIT, 1)]


@pytest.mark.parametrize(
    "source",
    [
        "G = 6.67259e-11; h = 6.6260755e-34; k_B = 1.380658e-23; N_A = 6.023e23; R = 8.314510",
        "G = 6.6743e-8; c = 2.99792458e10; k_B = 1.380649e-16; eps0 = 8.854187817e-14",
        "hbar = 1.054571817e-32  # kg cm m / s",
        "k_B = 1.380649e-22 / 10",
        "PI = 3.14159274; pi = 3.142857; ratio = 3.14159292",
        "m_H = 1.6735575e-27; g = 9.80616; c_air = 299702547",
        "values = [3.14159165, 2.71828283, 1.41431356]",
        "ln2_hi = 6.93147180369123816490e-01",
    ],
)
def test_old_values_other_units_and_neighbours_are_left_alone(tmp_path, source):
    assert scanned(tmp_path, source).places == []


def test_rounding_is_never_a_finding(tmp_path):
    chance, lines = random.Random(0), []
    for constant in CONSTANTS:
        names = [name for name in (*constant.names, *constant.letters) if name.isidentifier()]
        for value in constant.values:
            for digits in range(1, 20):
                rounding = chance.choice([ROUND_DOWN, ROUND_HALF_UP])
                number = Context(digits, rounding).create_decimal(value)
                lines.append(f"{chance.choice([*names, 'x'])} = {number:e};")
    found = scanned(tmp_path, "\n".join(lines), "rounded.c")
    assert [result.message for result in found.results] == []
    assert found.counts["constants"] > 0.8 * len(lines)


MATHEMATICAL = """
    pi, 2*pi, 4*pi, pi/2, pi/4, 1/pi, sqrt(pi), sqrt(2*pi), 1/sqrt(2*pi), 2/sqrt(pi), pi/180,
    180/pi, E, EulerGamma, GoldenRatio, sqrt(2), 1/sqrt(2), sqrt(3), 1/sqrt(3), log(2), log(10),
    1/log(2), 1/log(10)
"""
CODATA = """
    speed of light in vacuum; Planck constant; reduced Planck constant;
    reduced Planck constant in eV s; Planck constant in eV/Hz; Newtonian constant of gravitation;
    elementary charge; Boltzmann constant; Boltzmann constant in eV/K; Avogadro constant;
    molar gas constant; Faraday constant; Stefan-Boltzmann constant; vacuum electric permittivity;
    vacuum mag. permeability; electron mass; proton mass; neutron mass; atomic mass constant;
    Bohr radius; Bohr magneton; fine-structure constant; inverse fine-structure constant;
    Rydberg constant; Hartree energy in eV; Rydberg constant times hc in eV;
    electron mass energy equivalent in MeV; standard acceleration of gravity; standard atmosphere
"""


def test_the_known_constants_are_those_of_sympy_and_scipy():
    exact = [each.evalf(40) for each in sympy.sympify(f"[{MATHEMATICAL}]")]
    for constant, value in zip(CONSTANTS, exact, strict=False):
        assert abs(sympy.Float(constant.values[0], 40) / value - 1) < 1e-34, constant.title
    measured = [constants.value(name.strip()) for name in CODATA.split(";")]
    measured += [1 / (4 * math.pi * constants.epsilon_0), constants.au, constants.parsec]
    unmatched = [
        constant.title
        for constant in CONSTANTS[len(exact) :]
        # Ten digits are given of those that are exact, and have no end.
        if not any(math.isclose(float(constant.values[0]), v, rel_tol=1e-9) for v in measured)
    ]
    assert unmatched == ["the Sun's mass", "the Sun's GM", "the Earth's GM"]  # scipy has none
    for constant in CONSTANTS:
        values = list(map(float, constant.values))
        assert max(values) / min(values) - 1 <= max(constant.spread, 1e-9), constant.title
