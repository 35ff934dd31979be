"""The constants that `scan` knows. Physical ones are CODATA's and the IAU's, in SI units."""

import re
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


# Each is "title = values [unit]", and then its other fields, after a semicolon or an indent.
_TABLE = r"""
pi = 3.14159265358979323846264338327950288; names pi π
2 pi = 6.28318530717958647692528676655900577; names twopi 2pi pi2 tpi; letters tau TAU
4 pi = 12.5663706143591729538505735331180115; names fourpi 4pi pi4
pi/2 = 1.57079632679489661923132169163975144; names halfpi pihalf pi2 piover2 pio2
pi/4 = 0.785398163397448309615660845819875721; names quarterpi pi4 piover4 pio4
1/pi = 0.318309886183790671537767526745028724; names invpi oneoverpi 1pi
sqrt(pi) = 1.77245385090551602729816748334114518; names sqrtpi rootpi
sqrt(2 pi) = 2.50662827463100050241576528481104525; names sqrt2pi sqrttwopi
1/sqrt(2 pi) = 0.398942280401432677939946059934381868; names invsqrt2pi
2/sqrt(pi) = 1.12837916709551257389615890312154517; names twooversqrtpi 2sqrtpi
pi/180 = 0.0174532925199432957692369076848861271
    names deg2rad degtorad d2r dtor radperdeg degreestoradians; powers any
180/pi = 57.2957795130823208767981548141051703
    names rad2deg radtodeg r2d rtod degperrad radianstodegrees
e = 2.71828182845904523536028747135266250
    names euler eulernumber napier eulere; letters e E M_E; phrase euler'?s? number|natural log
Euler's gamma = 0.577215664901532860606512090082402431
    names eulergamma euler egamma; letters gamma GAMMA γ; phrase mascheroni
the golden ratio = 1.61803398874989484820458683436563812
    names goldenratio golden; letters phi PHI φ; phrase golden ratio
sqrt(2) = 1.41421356237309504880168872420969808; names sqrt2 root2 sqrttwo
1/sqrt(2) = 0.707106781186547524400844362104849039; names invsqrt2 sqrt12 sqrthalf
sqrt(3) = 1.73205080756887729352744634150587237; names sqrt3 root3 sqrtthree
1/sqrt(3) = 0.577350269189625764509148780501957456; names invsqrt3
ln 2 = 0.693147180559945309417232121458176568; names ln2 log2
ln 10 = 2.30258509299404568401799145468436421; names ln10 log10
log2(e) = 1.44269504088896340735992468100189214; names log2e
log10(e) = 0.434294481903251827651128918916605082; names log10e
the speed of light = 299792458 [m s]
    names speedoflight clight lightspeed c0; letters c C; phrase speed of light|light speed
    spread 2e-6; powers 1 2 -1
Planck's constant = 6.62607015e-34 6.62607004e-34 6.62606957e-34 [j s]
    names planck hplanck planckh; letters h H; phrase planck'?s? const; spread 4e-4
hbar = 1.054571817e-34 1.054571800e-34 1.054571726e-34 [j s]
    names hbar ħ reducedplanck; phrase reduced planck; spread 4e-4
hbar in eV s = 6.582119569e-16 [ev s]; names hbar ħ hbarev; phrase reduced planck; spread 4e-4
Planck's constant in eV s = 4.135667696e-15 [ev s]
    names planck planckev hev; letters h; phrase planck'?s? const; spread 4e-4
the gravitational constant = 6.67430e-11 6.67408e-11 6.67384e-11 6.67259e-11 [m kg]
    names gnewton newtong bigg gravconst ggrav; letters G
    phrase gravitational const|newton'?s const; spread 1e-3
the elementary charge = 1.602176634e-19 1.6021766208e-19 1.602176565e-19 [c]
    names qe echarge electroncharge elementarycharge elemcharge electronvolt evtoj ev2j
    letters e eV EV; phrase (elementary|electron) charge; spread 2e-4; powers -1
Boltzmann's constant = 1.380649e-23 1.38064852e-23 1.3806488e-23 [j k]
    names kb boltzmann kboltz kboltzmann boltz; letters k K; phrase (?<!stefan.)boltzmann
    spread 3e-4
Boltzmann's constant in eV/K = 8.617333262e-5 8.6173303e-5 [ev k]
    names kb kbev boltzmann kboltz; letters k; phrase (?<!stefan.)boltzmann; spread 3e-4
Avogadro's number = 6.02214076e23 6.022140857e23 6.02214129e23 [mol]
    names avogadro navogadro navo avog; letters NA N_A Na; phrase avogadro; spread 6e-4
the gas constant = 8.31446261815324 8.3144598 8.3144621 8.314472 [j mol k]
    names rgas gasconstant runiversal; letters R Ru R_u; phrase gas const; spread 3e-4; powers any
Faraday's constant = 96485.33212 [c mol]
    names faraday; letters F; phrase faraday; spread 2e-4; powers any
the Stefan-Boltzmann constant = 5.670374419e-8 5.670367e-8 [w m k]
    names sigmasb stefanboltzmann stefan; letters sigma SIGMA σ; phrase stefan; spread 5e-4
the permittivity of free space = 8.8541878188e-12 8.8541878128e-12 8.854187817e-12 [f m]
    names eps0 epsilon0 ε0 vacuumpermittivity; letters e0
    phrase permittivity of (free|vac)|vacuum permittivity; spread 1e-5; powers -2
the permeability of free space = 1.25663706127e-6 1.25663706212e-6 1.2566370614359173e-6 [h m]
    names mu0 μ0 vacuumpermeability; phrase permeability of (free|vac)|vacuum permeability
    spread 1e-5; powers -2
Coulomb's constant = 8.9875517862e9 8.9875517923e9 8.9875517873681764e9 [n m c]
    names kcoulomb coulomb; letters k ke k_e; phrase coulomb'?s? const; spread 1e-5; powers any
the electron's mass = 9.1093837139e-31 9.1093837015e-31 9.10938356e-31 [kg]
    names me electronmass melectron emass masselectron; phrase electron (rest )?mass; spread 4e-4
the proton's mass = 1.67262192595e-27 1.67262192369e-27 1.672621898e-27 [kg]
    names mp protonmass mproton massproton; phrase proton (rest )?mass; spread 2e-3
the neutron's mass = 1.67492750056e-27 1.67492749804e-27 [kg]
    names neutronmass mneutron; letters mn m_n; phrase neutron (rest )?mass; spread 2e-3
the atomic mass unit = 1.66053906892e-27 1.66053906660e-27 1.660539040e-27 [kg]
    names amu atomicmassunit dalton amukg amutokg; letters u m_u; phrase atomic mass (unit|const)
    spread 6e-4
the Bohr radius = 5.29177210544e-11 5.29177210903e-11 5.2917721067e-11 [m]
    names bohr bohrradius bohrtoangstrom bohr2ang; letters a0 a_0; phrase bohr radius; spread 1e-4
    powers any
the Bohr magneton = 9.2740100657e-24 9.2740100783e-24 [j t]
    names mub bohrmagneton; phrase bohr magneton; spread 2e-4
the fine-structure constant = 7.2973525643e-3 7.2973525693e-3
    names finestructure; letters alpha ALPHA α; phrase fine.structure; spread 1e-4
1 over the fine-structure constant = 137.035999177 137.035999084
    names invalpha alphainv; letters c; phrase fine.structure; spread 1e-4; powers any
Rydberg's constant = 10973731.568157 10973731.568160 [m]
    names rydberg rinf; phrase rydberg const; spread 6e-4; powers -2
the hartree in eV = 27.211386245981 27.21138602 [ev]
    names hartree hartreetoev ha2ev hartreeev hartree2ev; phrase hartree; spread 1e-4; powers any
the rydberg in eV = 13.605693122990 13.605693009 [ev]
    names rydberg ry2ev rydbergev; letters Ry; phrase rydberg; spread 6e-4; powers any
the electron's mass in MeV = 0.51099895069 0.51099895000 [mev]
    names me mec2 electronmass; phrase electron (rest )?(mass|energy); spread 1e-4; powers any
standard gravity = 9.80665 [m s]
    names g0 gn standardgravity; letters g G; phrase standard grav; spread 5e-3; powers any
the standard atmosphere = 101325 [pa]
    names atm patm standardatmosphere; letters p0 P0; phrase standard atmos; powers any
the astronomical unit = 149597870700 149597870691 [m]
    names au astronomicalunit; phrase astronomical unit; spread 1e-4; powers 2
the parsec = 3.0856775814913673e16 [m]
    names parsec; letters pc PC; phrase parsec; spread 1e-4; powers 2
the Sun's mass = 1.98847e30 1.98841e30 1.98892e30 1.9891e30 [kg]
    names msun solarmass sunmass; phrase solar mass|mass of the sun; spread 1e-3
the Sun's GM = 1.32712440018e20 [m s]; names gmsun musun; letters GM mu; spread 1e-5
the Earth's GM = 3.986004418e14 [m s]; names gmearth muearth; letters GM mu MU; spread 1e-5
"""


def _constant(entry: str) -> Constant:
    head, *rest = re.split(r"; |\n +", entry)
    title, _, quantity = head.partition(" = ")
    values, _, unit = quantity.removesuffix("]").partition("[")
    fields = dict(field.split(" ", 1) for field in rest)
    powers = fields.get("powers", "")
    return Constant(
        title,
        tuple(values.split()),
        tuple(fields["names"].split()),
        tuple(fields.get("letters", "").split()),
        fields.get("phrase", ""),
        tuple(unit.split()),
        float(fields.get("spread", 0)),
        None if powers == "any" else tuple(map(int, powers.split())),
    )


CONSTANTS = tuple(map(_constant, re.split(r"\n(?! )", _TABLE.strip())))
