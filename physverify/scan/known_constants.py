"""The constants that `scan` knows. Physical ones are CODATA's and the IAU's, in SI units."""

from __future__ import annotations

from typing import NamedTuple


class Constant(NamedTuple):
    title: str
    values: tuple[str, ...]  # today's, then earlier ones that code still has
    names: tuple[str, ...]  # that mean only this, in lower case and without underscores
    letters: tuple[str, ...]  # that may mean it, as they are written
    phrase: str  # a pattern for a longer name or a comment
    unit: tuple[str, ...] = ()  # the words of its SI unit
    spread: float = 0.0  # of the values that have been in use
    other_powers: tuple[int, ...] | None = ()  # of ten, in other units; None if any may be


def _row(title: str, values: str, names: str, letters: str = "", phrase: str = "", unit: str = "", spread: float = 0.0, other_powers: tuple[int, ...] | None = ()) -> Constant:
    split = (tuple(each.split()) for each in (values, names, letters))
    return Constant(title, *split, phrase, tuple(unit.split()), spread, other_powers)  # type: ignore[arg-type, call-arg]


_MATHEMATICAL = (
    _row("pi", "3.14159265358979323846264338327950288", "pi π"),
    _row("2 pi", "6.28318530717958647692528676655900577", "twopi 2pi pi2 tpi", "tau TAU"),
    _row("4 pi", "12.5663706143591729538505735331180115", "fourpi 4pi pi4"),
    _row("pi/2", "1.57079632679489661923132169163975144", "halfpi pihalf pi2 piover2 pio2"),
    _row("pi/4", "0.785398163397448309615660845819875721", "quarterpi pi4 piover4 pio4"),
    _row("1/pi", "0.318309886183790671537767526745028724", "invpi oneoverpi 1pi"),
    _row("sqrt(pi)", "1.77245385090551602729816748334114518", "sqrtpi rootpi"),
    _row("sqrt(2 pi)", "2.50662827463100050241576528481104525", "sqrt2pi sqrttwopi"),
    _row("1/sqrt(2 pi)", "0.398942280401432677939946059934381868", "invsqrt2pi"),
    _row("2/sqrt(pi)", "1.12837916709551257389615890312154517", "twooversqrtpi 2sqrtpi"),
    _row("pi/180", "0.0174532925199432957692369076848861271", "deg2rad degtorad d2r dtor radperdeg degreestoradians", other_powers=None),
    _row("180/pi", "57.2957795130823208767981548141051703", "rad2deg radtodeg r2d rtod degperrad radianstodegrees"),
    _row("e", "2.71828182845904523536028747135266250", "euler eulernumber napier eulere", "e E M_E", r"euler'?s? number|natural log"),
    _row("Euler's gamma", "0.577215664901532860606512090082402431", "eulergamma euler egamma", "gamma GAMMA γ", "mascheroni"),
    _row("the golden ratio", "1.61803398874989484820458683436563812", "goldenratio golden", "phi PHI φ", "golden ratio"),
    _row("sqrt(2)", "1.41421356237309504880168872420969808", "sqrt2 root2 sqrttwo"),
    _row("1/sqrt(2)", "0.707106781186547524400844362104849039", "invsqrt2 sqrt12 sqrthalf"),
    _row("sqrt(3)", "1.73205080756887729352744634150587237", "sqrt3 root3 sqrtthree"),
    _row("1/sqrt(3)", "0.577350269189625764509148780501957456", "invsqrt3"),
    _row("ln 2", "0.693147180559945309417232121458176568", "ln2 log2"),
    _row("ln 10", "2.30258509299404568401799145468436421", "ln10 log10"),
    _row("log2(e)", "1.44269504088896340735992468100189214", "log2e"),
    _row("log10(e)", "0.434294481903251827651128918916605082", "log10e"),
)
_PHYSICAL = (
    _row("the speed of light", "299792458", "speedoflight clight lightspeed c0", "c C", "speed of light|light speed", "m s", 2e-6, (1, 2, -1)),
    _row("Planck's constant", "6.62607015e-34 6.62607004e-34 6.62606957e-34", "planck hplanck planckh", "h H", r"planck'?s? const", "j s", 4e-4),
    _row("hbar", "1.054571817e-34 1.054571800e-34 1.054571726e-34", "hbar ħ reducedplanck", "", "reduced planck", "j s", 4e-4),
    _row("hbar in eV s", "6.582119569e-16", "hbar ħ hbarev", "", "reduced planck", "ev s", 4e-4),
    _row("Planck's constant in eV s", "4.135667696e-15", "planck planckev hev", "h", r"planck'?s? const", "ev s", 4e-4),
    _row("the gravitational constant", "6.67430e-11 6.67408e-11 6.67384e-11 6.67259e-11", "gnewton newtong bigg gravconst ggrav", "G", "gravitational const|newton'?s const", "m kg", 1e-3),
    _row("the elementary charge", "1.602176634e-19 1.6021766208e-19 1.602176565e-19", "qe echarge electroncharge elementarycharge elemcharge electronvolt evtoj ev2j", "e eV EV", "(elementary|electron) charge", "c", 2e-4, (-1,)),
    _row("Boltzmann's constant", "1.380649e-23 1.38064852e-23 1.3806488e-23", "kb boltzmann kboltz kboltzmann boltz", "k K", r"(?<!stefan.)boltzmann", "j k", 3e-4),
    _row("Boltzmann's constant in eV/K", "8.617333262e-5 8.6173303e-5", "kb kbev boltzmann kboltz", "k", r"(?<!stefan.)boltzmann", "ev k", 3e-4),
    _row("Avogadro's number", "6.02214076e23 6.022140857e23 6.02214129e23", "avogadro navogadro navo avog", "NA N_A Na", "avogadro", "mol", 6e-4),
    _row("the gas constant", "8.31446261815324 8.3144598 8.3144621 8.314472", "rgas gasconstant runiversal", "R Ru R_u", "gas const", "j mol k", 3e-4, None),
    _row("Faraday's constant", "96485.33212", "faraday", "F", "faraday", "c mol", 2e-4, None),
    _row("the Stefan-Boltzmann constant", "5.670374419e-8 5.670367e-8", "sigmasb stefanboltzmann stefan", "sigma SIGMA σ", "stefan", "w m k", 5e-4),
    _row("the permittivity of free space", "8.8541878188e-12 8.8541878128e-12 8.854187817e-12", "eps0 epsilon0 ε0 vacuumpermittivity", "e0", "permittivity of (free|vac)|vacuum permittivity", "f m", 1e-5, (-2,)),
    _row("the permeability of free space", "1.25663706127e-6 1.25663706212e-6 1.2566370614359173e-6", "mu0 μ0 vacuumpermeability", "", "permeability of (free|vac)|vacuum permeability", "h m", 1e-5, (-2,)),
    _row("Coulomb's constant", "8.9875517862e9 8.9875517923e9 8.9875517873681764e9", "kcoulomb coulomb", "k ke k_e", r"coulomb'?s? const", "n m c", 1e-5, None),
    _row("the electron's mass", "9.1093837139e-31 9.1093837015e-31 9.10938356e-31", "me electronmass melectron emass masselectron", "", "electron (rest )?mass", "kg", 4e-4),
    _row("the proton's mass", "1.67262192595e-27 1.67262192369e-27 1.672621898e-27", "mp protonmass mproton massproton", "", "proton (rest )?mass", "kg", 2e-3),
    _row("the neutron's mass", "1.67492750056e-27 1.67492749804e-27", "neutronmass mneutron", "mn m_n", "neutron (rest )?mass", "kg", 2e-3),
    _row("the atomic mass unit", "1.66053906892e-27 1.66053906660e-27 1.660539040e-27", "amu atomicmassunit dalton amukg amutokg", "u m_u", "atomic mass (unit|const)", "kg", 6e-4),
    _row("the Bohr radius", "5.29177210544e-11 5.29177210903e-11 5.2917721067e-11", "bohr bohrradius bohrtoangstrom bohr2ang", "a0 a_0", "bohr radius", "m", 1e-4, None),
    _row("the Bohr magneton", "9.2740100657e-24 9.2740100783e-24", "mub bohrmagneton", "", "bohr magneton", "j t", 2e-4),
    _row("the fine-structure constant", "7.2973525643e-3 7.2973525693e-3", "finestructure", "alpha ALPHA α", "fine.structure", "", 1e-4),
    _row("1 over the fine-structure constant", "137.035999177 137.035999084", "invalpha alphainv", "c", "fine.structure", "", 1e-4, None),
    _row("Rydberg's constant", "10973731.568157 10973731.568160", "rydberg rinf", "", "rydberg const", "m", 6e-4, (-2,)),
    _row("the hartree in eV", "27.211386245981 27.21138602", "hartree hartreetoev ha2ev hartreeev hartree2ev", "", "hartree", "ev", 1e-4, None),
    _row("the rydberg in eV", "13.605693122990 13.605693009", "rydberg ry2ev rydbergev", "Ry", "rydberg", "ev", 6e-4, None),
    _row("the electron's mass in MeV", "0.51099895069 0.51099895000", "me mec2 electronmass", "", "electron (rest )?(mass|energy)", "mev", 1e-4, None),
    _row("standard gravity", "9.80665", "g0 gn standardgravity", "g G", "standard grav", "m s", 5e-3, None),
    _row("the standard atmosphere", "101325", "atm patm standardatmosphere", "p0 P0", "standard atmos", "pa", 0.0, None),
    _row("the astronomical unit", "149597870700 149597870691", "au astronomicalunit", "", "astronomical unit", "m", 1e-4, (2,)),
    _row("the parsec", "3.0856775814913673e16", "parsec", "pc PC", "parsec", "m", 1e-4, (2,)),
    _row("the Sun's mass", "1.98847e30 1.98841e30 1.98892e30 1.9891e30", "msun solarmass sunmass", "", "solar mass|mass of the sun", "kg", 1e-3),
    _row("the Sun's GM", "1.32712440018e20", "gmsun musun", "GM mu", "", "m s", 1e-5),
    _row("the Earth's GM", "3.986004418e14", "gmearth muearth", "GM mu MU", "", "m s", 1e-5),
)
CONSTANTS = (*_MATHEMATICAL, *_PHYSICAL)
