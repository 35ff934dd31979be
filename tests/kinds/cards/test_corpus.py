"""The bundled cards: their shape, their numbers, and their examples through the engine."""

import json
import math
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pint
import pytest
from scipy import constants as si
from scipy.integrate import solve_ivp

import physverify
from physverify.formulas.formula import evaluate, parse

FOLDER = Path(__file__).parents[3] / "cards"
CARDS = {path.stem: json.loads(path.read_text("utf-8")) for path in sorted(FOLDER.glob("*.json"))}
PRINCIPLES = {name: card for name, card in CARDS.items() if card["kind"] == "principle"}
HYPOTHESES = {name: card for name, card in CARDS.items() if card["kind"] == "hypothesis"}
FORMULAS = {name: card["formula"] for name, card in PRINCIPLES.items() if "formula" in card}

DOMAINS = {
    "astrophysics",
    "biology",
    "chemistry",
    "climate",
    "condensed-matter",
    "electromagnetism",
    "fluids",
    "mechanics",
    "numerical-methods",
    "quantum",
    "statistical-physics",
    "thermodynamics",
}

# The field of an example that exercises each block of a card.
EXAMPLE_FIELDS = {
    "validationEnvelopes": "output",
    "seriesConditions": "series",
    "crossMethodTolerances": "methods",
    "convergence": "refinement",
    "formula": "function",
}

CONSTANTS = {
    "c": si.c,
    "e": si.e,
    "epsilon_0": si.epsilon_0,
    "F": si.value("Faraday constant"),
    "G": si.G,
    "h": si.h,
    "hbar": si.hbar,
    "k_B": si.k,
    "m_e": si.m_e,
    "mu_0": si.mu_0,
    "R": si.R,
    "sigma": si.sigma,
}

# Card -> key -> values in the card's unit: CODATA 2014, CODATA 2018, and scipy's own edition.
EDITIONS = {
    "electromagnetic-constants": {
        "speed_of_light": (299792458, 299792458, si.c),
        "elementary_charge": (1.6021766208e-19, 1.602176634e-19, si.e),
        "vacuum_permittivity": (8.854187817e-12, 8.8541878128e-12, si.epsilon_0),
        "vacuum_permeability": (4e-7 * math.pi, 1.25663706212e-6, si.mu_0),
        "vacuum_impedance": (376.730313461, 376.730313668, si.mu_0 * si.c),
        "fine_structure_constant": (7.2973525664e-3, 7.2973525693e-3, si.alpha),
    },
    "fundamental-constants": {
        "planck_constant": (6.626070040e-34, 6.62607015e-34, si.h),
        "reduced_planck_constant": (1.054571800e-34, 1.054571817e-34, si.hbar),
        "electron_mass": (9.10938356e-31, 9.1093837015e-31, si.m_e),
        "proton_mass": (1.672621898e-27, 1.67262192369e-27, si.m_p),
        "atomic_mass_constant": (1.660539040e-27, 1.66053906660e-27, si.m_u),
        "electron_rest_energy": (0.5109989461, 0.51099895, si.m_e * si.c**2 / si.e / 1e6),
        "bohr_radius": (5.2917721067e-11, 5.29177210903e-11, si.value("Bohr radius")),
        "hartree_energy": (27.21138602, 27.211386245988, si.value("Hartree energy in eV")),
        "boltzmann_constant": (1.38064852e-23, 1.380649e-23, si.k),
        "avogadro_constant": (6.022140857e23, 6.02214076e23, si.N_A),
        "gas_constant": (8.3144598, 8.314462618, si.R),
        "stefan_boltzmann_constant": (5.670367e-8, 5.670374419e-8, si.sigma),
        "gravitational_constant": (6.67408e-11, 6.67430e-11, si.G),
    },
}

TRUE_EXTREMES = [
    ("earth-surface-gravity", "surface_gravity", 9.7639),  # an equatorial summit
    ("earth-surface-gravity", "surface_gravity", 9.7803),  # the equator
    ("earth-surface-gravity", "surface_gravity", 9.8322),  # the poles
    ("earth-surface-gravity", "surface_gravity", 9.8337),  # the Arctic Ocean
    ("isotropic-elasticity", "poisson_ratio", -1),
    ("isotropic-elasticity", "poisson_ratio", 0.5),
    ("isotropic-elasticity", "shear_modulus", 0),  # a fluid
    ("relativistic-kinetic-energy", "speed", si.c),
    ("relativistic-kinetic-energy", "lorentz_factor", 1),
    ("normal-shock", "downstream_mach", 1),  # a sound wave
    ("normal-shock", "density_ratio", 21),  # a strong shock with gamma = 1.1
    ("carnot-efficiency", "fraction_of_carnot", 1),
    ("thermodynamic-stability", "heat_capacity_ratio", 1),  # water at its densest
    ("passive-scattering", "reflectance", 1),  # total internal reflection
    ("hydrogen-ground-state", "ground_state_energy", -13.60587),  # Dirac, fixed nucleus
    ("hydrogen-ground-state", "ground_state_energy", -13.59829),  # Schrodinger, real proton
    ("density-matrix", "purity", 1 + 4e-16),  # a pure state, with round-off
    ("density-matrix", "smallest_eigenvalue", -1e-16),
    ("uncertainty-relation", "uncertainty_product", 0.5 - 1e-16),
    ("kerr-black-hole", "isco_radius", 9),  # extremal and retrograde
    ("kerr-black-hole", "isco_binding_energy", 1 - math.sqrt(25 / 27)),
    ("kerr-black-hole", "isco_binding_energy", 1 - math.sqrt(1 / 3)),
    ("coriolis-parameter", "earth_coriolis_parameter", 4 * math.pi / 86164.1),  # the North Pole
    ("dry-adiabatic-ascent", "dry_lapse_rate", 9.8322 / 1.0035),
    ("explicit-stability-limits", "courant_number", 1),
    ("explicit-stability-limits", "diffusion_number", 0.5),
]

SUN = 1.98841e30  # kg
YEAR = si.Julian_year
HUBBLE = 1e3 / (1e6 * si.parsec)  # 1 km/s/Mpc

# Card -> (SI inputs, a value known without the card's formula), good to KNOWN_TO.
KNOWN_TO = 2e-3
KNOWN_VALUES = {
    # The solar wind rule of thumb: 21.8 km/s at 1 nT and one proton per cubic centimetre.
    "alfven-speed": ({"B": 1e-9, "rho": 1e6 * si.m_p}, 21.8e3),
    # Haldane's 2s for one beneficial copy.
    "allele-fixation": ({"N": 1e5, "s": 1e-3, "p": 0.5e-5}, 2e-3),
    # At room temperature, each 5.708 kJ/mol costs a factor of ten.
    "arrhenius-rate": ({"A": 1e13, "E_a": 5708, "T": 298.15}, 1e12),
    # At half the height T = sech^2(kappa a), and 1 eV gives an electron kappa = 5.123/nm.
    "barrier-tunnelling": (
        {"E": si.eV, "V": 2 * si.eV, "a": 1 / 5.123e9, "m": si.m_e},
        math.cosh(1) ** -2,
    ),
    # Between boiling and freezing water.
    "carnot-efficiency": ({"T_cold": 273.15, "T_hot": 373.15}, 0.268),
    "coriolis-parameter": ({"Omega": 7.2921e-5, "latitude": math.pi / 4}, 1.031e-4),
    "coulomb-law": (
        {"q_1": si.e, "q_2": si.e, "r": si.value("Bohr radius")},
        si.value("atomic unit of force"),
    ),
    # x'' + 6 x' + 25 x = 0 has the roots -3 +- 4i.
    "damped-oscillator-frequency": ({"m": 1, "k": 25, "b": 6}, 4),
    # The standard atmosphere at 500 hPa.
    "dry-adiabatic-ascent": ({"T": 251.9, "p": 5e4, "p_0": 1e5, "kappa": 2 / 7}, 307.1),
    # Earth.
    "escape-speed": ({"M": 5.9722e24, "r": 6.371e6}, 11186),
    # Odds of 1 to 9 lie ln(9) k_B T above the chemical potential; k_B T is 25.85 meV.
    "fermi-dirac-occupation": ({"epsilon": 0.0568 * si.eV, "mu": 0, "T": 300}, 0.1),
    "flat-universe-age": ({"H_0": 67.66 * HUBBLE, "Omega_m": 0.3111, "a": 1}, 13.79e9 * YEAR),
    # r_s = 1 has k_F = 1.9192 per bohr, and so 1.8416 hartree.
    "free-electron-fermi-energy": (
        {"n": 3 / (4 * math.pi * si.value("Bohr radius") ** 3)},
        1.8416 * si.value("Hartree energy"),
    ),
    # Positronium.
    "hydrogen-ground-state": ({"m_nucleus": si.m_e}, -6.803 * si.eV),
    "ideal-gas-law": ({"n": 1, "T": 273.15, "V": 22.414e-3}, si.atm),
    # Steel.
    "isotropic-elasticity": ({"E": 210e9, "nu": 0.3}, 80.8e9),
    # The sidereal month.
    "kepler-third-law": ({"a": 3.844e8, "m_1": 5.9722e24, "m_2": 7.346e22}, 27.32 * si.day),
    # A spin of 0.6 puts the horizon at 0.9 of the Sun's Schwarzschild radius.
    "kerr-black-hole": ({"M": SUN, "chi": 0.6}, 0.9 * 2953.25),
    # The strongest attraction, in reduced units.
    "lennard-jones-force": ({"r": 1.2445, "diameter": 1, "well_depth": 1}, -2.396),
    # Growth from 10% to 90% of the capacity takes ln(81)/r.
    "logistic-growth": ({"K": 1000, "N_0": 100, "r": 1, "t": math.log(81)}, 900),
    # Nitrogen at its most probable speed, where v f(v) = 0.8302.
    "maxwell-speed-distribution": ({"v": 422, "m": 28.013 * si.m_u, "T": 300}, 0.8302 / 422),
    # Nine times K_m gives 90% of the maximum rate.
    "michaelis-menten": ({"V_max": 1, "K_m": 2, "s": 18}, 0.9),
    # The hydrogen electrode at pH 7.
    "nernst-potential": ({"E_0": 0, "T": 298.15, "z": 2, "quotient": 1e14}, -0.414),
    "normal-shock": ({"gamma": 1.4, "mach": 3}, 3.857),
    # The peak of the cosmic microwave background, 384 MJy/sr.
    "planck-spectrum": ({"nu": 160.2e9, "T": 2.7255}, 3.84e-18),
    # Earth.
    "planetary-effective-temperature": ({"S": 1361, "albedo": 0.306}, 254.0),
    # The critical density for light of 1 micrometre.
    "plasma-frequency": ({"n": 1.115e27}, 2 * math.pi * si.c / 1e-6),
    # Water at 0.1 m/s in a 1 mm bore has Re = 100, and a friction factor of 0.64 gives 3200 Pa/m.
    "poiseuille-flow": ({"r": 5e-4, "delta_p": 3200, "mu": 1e-3, "l": 1}, 0.1 * 7.854e-7),
    # An electron of 1 MeV moves at 0.94108 c.
    "relativistic-kinetic-energy": ({"m": si.m_e, "v": 0.94108 * si.c}, 1e6 * si.eV),
    # Water at 10 degrees Celsius, from the triple point, with the latent heat midway.
    "saturation-vapour-pressure": ({"T": 283.15, "T_0": 273.16, "p_0": 611.657, "L": 44840}, 1228),
    # The seconds pendulum.
    "simple-pendulum-period": ({"l": 0.9936, "g": si.g}, 2),
    "sir-epidemic": ({"R_0": 2, "s_0": 1, "i_0": 0}, 0.1534),
    # The slowest ripple on water is 17.1 mm long and travels at 0.2312 m/s.
    "water-wave-dispersion": (
        {"k": 367, "depth": 1, "g": 9.81, "surface_tension": 0.0728, "rho": 1000},
        367 * 0.2312,
    ),
}


def severity(name, key, value):
    """Judge one value, and insist that the card has an envelope for it."""
    assert key in CARDS[name]["validationEnvelopes"]
    return physverify.run_usce_checks({key: value}, physverify.find_card(name)).severity


def test_the_corpus_covers_every_domain():
    counts = Counter(card["domain"] for card in PRINCIPLES.values())
    assert len(PRINCIPLES) >= 50
    assert len(HYPOTHESES) >= 4
    assert set(counts) == DOMAINS
    assert min(counts.values()) >= 4


def test_the_folder_holds_only_cards_named_by_their_ids():
    names = sorted(path.name for path in FOLDER.iterdir())
    assert names == sorted(f"{card['id']}.json" for card in CARDS.values())
    assert all(card["id"] == name for name, card in CARDS.items())


def test_the_library_bundles_these_cards():
    assert {card.id: card.data for card in physverify.load_cards()} == CARDS


@pytest.mark.parametrize("name", PRINCIPLES)
def test_every_bound_has_a_basis(name):
    card = CARDS[name]
    bounds = [
        *card.get("validationEnvelopes", {}).values(),
        *card.get("crossMethodTolerances", {}).values(),
        *card.get("seriesConditions", []),
        *([card["convergence"]] if "convergence" in card else []),
    ]
    assert bounds or "formula" in card
    assert [bound for bound in bounds if not bound.get("basis", "").strip()] == []


@pytest.mark.parametrize("name", PRINCIPLES)
def test_every_kind_of_assertion_has_a_passing_and_a_failing_example(name):
    card = CARDS[name]
    fields = {field for block, field in EXAMPLE_FIELDS.items() if block in card}
    if "convergence" in card and len(card["validationEnvelopes"]) == 1:
        fields.remove("output")  # The one envelope bounds the order of the refinement study.
    shown = {
        (field, example["expect"])
        for example in card["examples"]
        for field in example.keys() - {"expect", "note"}
    }
    assert shown == {(field, expect) for field in fields for expect in ("pass", "fail")}
    assert all(example["note"] for example in card["examples"])


def test_every_unit_parses():
    registry = pint.UnitRegistry()
    units = set()
    for card in PRINCIPLES.values():
        units.update(card.get("units", {}).values())
        envelopes = card.get("validationEnvelopes", {}).values()
        units.update(envelope["unit"] for envelope in envelopes if "unit" in envelope)
    assert units
    assert [unit for unit in units if registry.Unit(unit).dimensionless] == []


@pytest.mark.parametrize("name", FORMULAS)
def test_constants_have_scipys_values_and_names_mean_one_thing(name):
    formula = FORMULAS[name]
    constants = formula.get("constants", {})
    assert constants == pytest.approx({key: CONSTANTS[key] for key in constants}, rel=1e-14, abs=0)
    assert sorted([*constants, *formula["ranges"]]) == sorted(formula["symbols"])
    assert not formula["ranges"].keys() & CONSTANTS.keys()


@pytest.mark.parametrize("name", sorted(FORMULAS.keys() | KNOWN_VALUES.keys()))
def test_each_formula_gives_a_known_value(name):
    formula = FORMULAS[name]
    inputs, known = KNOWN_VALUES[name]
    assert inputs.keys() == formula["ranges"].keys()
    value = evaluate(parse(formula["expr"]), formula.get("constants", {}) | inputs)
    assert value == pytest.approx(known, rel=KNOWN_TO, abs=0)


@pytest.mark.parametrize(
    ("name", "key"),
    [(name, key) for name in EDITIONS for key in CARDS[name]["validationEnvelopes"]],
)
def test_a_constant_admits_every_edition_and_rejects_a_wrong_fourth_digit(name, key):
    for value in EDITIONS[name][key]:
        assert severity(name, key, value) == "NONE"
        assert severity(name, key, float(f"{value:.5g}")) == "NONE"
        assert severity(name, key, value * 1.0002) == "HIGH"
        assert severity(name, key, value * 0.9998) == "HIGH"


@pytest.mark.parametrize(("name", "key", "value"), TRUE_EXTREMES)
def test_true_extremes_are_admitted(name, key, value):
    assert severity(name, key, value) == "NONE"


@pytest.mark.parametrize("method", ["RK23", "RK45", "DOP853", "LSODA", "BDF", "Radau"])
def test_an_epidemic_solved_at_default_tolerances_is_admitted(method):
    def rates(_, state):
        infection = 6 * state[0] * state[1]
        return [-infection, infection - state[1], state[1]]

    states = solve_ivp(rates, (0, 300), [0.999, 0.001, 0], method=method).y
    series = dict(zip(("susceptible", "infectious", "recovered"), states, strict=True))
    report = physverify.run_series_checks(series, physverify.find_card("sir-epidemic"))
    assert report.severity == "NONE"


@pytest.mark.parametrize(
    ("name", "condition"),
    [
        ("density-of-states", {"of": "g", "op": ">=", "value": 0}),
        ("joint-dos", {"of": "J", "op": ">=", "value": 0}),
        (
            "lindhard-susceptibility",
            {
                "of": "im_chi0",
                "op": "<=",
                "value": 0,
                "where": {"of": "omega", "op": ">", "value": 0},
            },
        ),
    ],
)
def test_the_spectral_cards_assert_a_sign_and_no_magnitude(name, condition):
    (stated,) = CARDS[name]["seriesConditions"]
    assert {key: value for key, value in stated.items() if key != "basis"} == condition
    assert "validationEnvelopes" not in CARDS[name]


def test_the_density_of_states_names_its_energy_column_and_warns_of_smearing():
    conventions = " ".join(CARDS["density-of-states"]["conventions"])
    assert "column epsilon" in conventions
    assert "Methfessel-Paxton and cold smearing" in conventions


def test_the_command_line_accepts_every_card_and_example():
    command = [sys.executable, "-m", "physverify", "cards", "check", str(FOLDER)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("name", HYPOTHESES)
def test_every_hypothesis_passes_fully(name):
    assert physverify.run_hypothesis_checks(name).severity == "NONE"
