"""Gate five real codes with the specs in real_codes/, and then each with faults in its source.

    python benchmarks/real_codes.py WORK [CODE...] [-k TEXT]

WORK holds a folder for each code, with its builds. Athena++ and miniWeather are unpacked there from
../shared. Put LAMMPS's source in WORK/lammps; pyro and py-pde are copied from the interpreter in
$CODES_PYTHON. With -k, only the entries with TEXT in their name run, and the faults that they name.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import time
from pathlib import Path
from typing import NamedTuple

SPECS = Path(__file__).with_suffix("")
ARCHIVES = Path(__file__).resolve().parents[2] / "shared/conformance/codes"
PYTHON = os.environ.get("CODES_PYTHON", sys.executable)
PACKAGES = {"pyro": "pyro", "py-pde": "pde"}
SLACK = 0.1  # a named factor may miss by this share of its distance from 1


class Cause(NamedTuple):
    """The term or parameter that an entry must name, and nothing else, with its factor."""

    entry: str
    name: str
    factor: float
    axis: str = ""

    def is_named(self, checks: list[dict]) -> bool:
        own = (check for check in checks if check["label"].partition(":")[0] == self.entry)
        failed = [check for check in own if check["verdict"] == "fail"]
        return bool(failed) and all(
            check["diagnosis"] and all(map(self.matches, check["diagnosis"])) for check in failed
        )

    def matches(self, found: dict) -> bool:
        if (found.get("term", found.get("name")), found.get("axis", "")) != (self.name, self.axis):
            return False
        return abs(found["factor"] - self.factor) <= SLACK * abs(self.factor - 1)


class Fault(NamedTuple):
    """A text in a source file, and what replaces its first occurrence."""

    file: str
    old: str
    new: str
    cause: Cause | None = None


# What is wrong in a code as it was released. Its other entries must be green.
RELEASED = {
    "py-pde": Cause("KPZ equation as documented", "lambda/2*dot(grad(h), grad(h))", 2),
}

FAULTS = {
    "athena": {
        "halo off by one": Fault(
            "src/bvals/cc/bvals_cc.cpp",
            "(pmb->ie - NGHOST + 1) : pmb->is;\n  ei = (nb.ni.ox1 < 0) ? (pmb->is + NGHOST - 1) :",
            "(pmb->ie - NGHOST) : pmb->is;\n  ei = (nb.ni.ox1 < 0) ? (pmb->is + NGHOST - 1) :"
            " nb.ni.ox1 > 0 ? pmb->ie - 1 :",
        ),
        "energy left out of a restart": Fault(
            "src/mesh/meshblock.cpp",
            "&(mbdata[os]), phydro->u.GetSizeInBytes());",
            "&(mbdata[os]), phydro->u.GetSizeInBytes() * 4 / 5);",
        ),
        "momentum flux times 1.01": Fault(
            "src/hydro/rsolvers/hydro/hllc.cpp",
            "flxi[IVX] = sl*fl[IVX] + sr*fr[IVX] + sm*cp;",
            "flxi[IVX] = 1.01*(sl*fl[IVX] + sr*fr[IVX] + sm*cp);",
            Cause("Euler equations", "-div(outer(momentum, velocity) + p*identity)", 1.01),
        ),
        "pressure's work times 1.05": Fault(
            "src/hydro/rsolvers/hydro/hllc.cpp",
            "sr*fr[IEN] + sm*cp*am;",
            "sr*fr[IEN] + sm*cp*am + 0.05*cp*am;",
            Cause("Euler equations", "p", 1.05),
        ),
        "slopes halved": Fault(
            "src/reconstruct/plm.cpp",
            "dwm(n,i) = 2.0*dw2/",
            "dwm(n,i) = dw2/",
        ),
    },
    "miniWeather": {
        "halo off by one": Fault(
            "c/miniWeather_mpi.cpp",
            "(k+hs)*(nx+2*hs) + nx+s];",
            "(k+hs)*(nx+2*hs) + nx+s-1];",
        ),
        "lopsided interpolation": Fault(
            "c/miniWeather_mpi.cpp",
            "-stencil[0]/12 + 7*stencil[1]/12 + 7*stencil[2]/12",
            "-stencil[0]/12 + 7.1*stencil[1]/12 + 6.9*stencil[2]/12",
        ),
        "a wall that leaks": Fault(
            "c/miniWeather_mpi.cpp", "if (k == 0 || k == nz) {", "if (k == 0) {"
        ),
        "a stage of the wrong length": Fault(
            "c/miniWeather_mpi.cpp",
            "state_tmp , dt / 2 , DIR_Z",
            "state_tmp , dt / 3 , DIR_Z",
        ),
        "buoyancy times 1.01": Fault(
            "c/miniWeather_mpi.cpp",
            "- state[inds]*grav;",
            "- 1.01*state[inds]*grav;",
            Cause("equations of dry air", "-g*dens*up", 1.01),
        ),
        "pressure gradient along x times 1.05": Fault(
            "c/miniWeather_mpi.cpp",
            "= r*u*u+p ",
            "= r*u*u+1.05*p ",
            Cause("equations of dry air", "-grad(p)", 1.05, axis="x"),
        ),
    },
    "lammps": {
        "halo off by one": Fault(
            "src/comm_brick.cpp",
            "avec->pack_comm(sendnum[iswap],sendlist[iswap],\n                          x[",
            "avec->pack_comm(sendnum[iswap]-1,sendlist[iswap],\n                          x[",
        ),
        "thermostat left out of a restart": Fault(
            "src/fix_nh.cpp",
            "list[n++] = eta_dot[ich];",
            "list[n++] = 0;",
        ),
        "repulsion 1% off its potential": Fault(
            "src/pair_lj_cut.cpp", "= 48.0 * eps", "= 48.5 * eps"
        ),
        "half kick times 1.01": Fault(
            "src/fix_nve.cpp", "dtf = 0.5 * update", "dtf = 0.505 * update"
        ),
    },
    "pyro": {
        "halo off by one": Fault(
            "pyro/mesh/array_indexer.py",
            "self[self.g.ihi-self.g.ng+i+1, :, n]",
            "self[self.g.ihi-self.g.ng+i, :, n]",
        ),
        "a sign in the tracing": Fault(
            "pyro/advection/interface.py",
            "+ 0.5*(1.0 - cx)*ldelta_ax",
            "+ 0.5*(1.0 + cx)*ldelta_ax",
        ),
        "time step times 1.05": Fault(
            "pyro/compressible/simulation.py",
            "dtdV = self.dt /",
            "dtdV = 1.05 * self.dt /",
        ),
        "pressure times 1.05": Fault(
            "pyro/compressible/eos.py",
            "p = rho * eint *",
            "p = 1.05 * rho * eint *",
        ),
        "kinetic energy times 1.1": Fault(
            "pyro/compressible/riemann.py",
            "p = (U_state[..., iener] - 0.5 *",
            "p = (U_state[..., iener] - 0.55 *",
            Cause("Euler equations", "-m*u/2", 1.1),
        ),
        "mass flux times 1.01": Fault(
            "pyro/compressible/riemann.py",
            "F[..., idens] = U_state[..., idens] * u",
            "F[..., idens] = 1.01 * U_state[..., idens] * u",
            Cause("Euler equations", "-diff(m, x)", 1.01),
        ),
    },
    "py-pde": {
        "cubic term times 1.01": Fault(
            "pde/pdes/allen_cahn.py",
            "laplace - state**3",
            "laplace - 1.01 * state**3",
            Cause("Allen-Cahn equation", "-c^3", 1.01),
        ),
        "interface width halved": Fault(
            "pde/pdes/allen_cahn.py",
            "self.interface_width = interface_width",
            "self.interface_width = interface_width / 2",
            Cause("Allen-Cahn equation", "gamma*laplacian(c)", 0.5),
        ),
    },
}


def prepare(code: str, folder: Path) -> None:
    if (package := PACKAGES.get(code)) and not folder.exists():
        where = [PYTHON, "-c", f"import {package}; print({package}.__path__[0])"]
        shutil.copytree(subprocess.check_output(where, text=True).strip(), folder / package)
    elif not folder.exists():
        with tarfile.open(ARCHIVES / f"{code}.tar.xz") as archive:
            archive.extractall(folder.parent, filter="data")
    if (decks := SPECS / f"{code}_decks").exists():
        shutil.copytree(decks, folder / decks.name, dirs_exist_ok=True)
    shutil.copyfile(SPECS / f"{code}.yaml", folder / "verify_it.yaml")


def gate(code: str, folder: Path, what: str, only: list[str]) -> tuple[int, list[dict]]:
    """Run the entries with these names, print all but the passes, and return status and results."""
    report, began = folder / "report.json", time.monotonic()
    report.unlink(missing_ok=True)
    options = ["--python", PYTHON] if code in PACKAGES else []
    options += [word for name in only for word in ("-k", f"simulation::{name}")]
    command = [sys.executable, "-m", "physverify", "run", "verify_it.yaml", "--json", report]
    done = subprocess.run([*command, *options], cwd=folder, capture_output=True)
    checks = json.loads(report.read_text())["checks"]
    print(f"{code}, {what}: exit {done.returncode} in {time.monotonic() - began:.0f} s")
    for check in (each for each in checks if each["verdict"] != "pass"):
        print(f"    {check['status']} {check['label']}: {check['message'].splitlines()[0]}")
    return done.returncode, checks


def is_wrong(status: int, checks: list[dict], cause: Cause | None) -> bool:
    """Whether a fault got through, or its cause was not named."""
    if cause and not cause.is_named(checks):
        found = [each for check in checks for each in check["diagnosis"]]
        print(f"    WRONG: expected {cause}, and found {found}")
        return True
    return status != 1


def try_code(code: str, folder: Path, text: str) -> int:
    """Gate a code unchanged and with each fault, and count the wrong results."""
    entries = re.split(r"\n+(?=  - kind)", (SPECS / f"{code}.yaml").read_text().strip())[1:]
    lines = {re.findall(r"name: (.+)", each)[0]: len(each.splitlines()) for each in entries}
    lines = {name: count for name, count in lines.items() if text in name}
    if not lines:
        return 0
    prepare(code, folder)
    print(f"{code}: entries of {list(lines.values())} lines")
    released = RELEASED.get(code)
    wrong = 0
    if sound := [name for name in lines if not released or name != released.entry]:
        wrong += gate(code, folder, "unchanged", sound)[0] != 0
    if released and released.entry in lines:
        wrong += is_wrong(*gate(code, folder, "as released", [released.entry]), released)
    # An entry that names causes runs only with its own faults, as its search takes time.
    naming = {fault.cause.entry for fault in FAULTS[code].values() if fault.cause}
    others = [name for name in sound if name not in naming]
    for what, (name, old, new, cause) in FAULTS[code].items():
        own = [cause.entry] if cause and cause.entry in lines else []
        if text and not own:
            continue
        source = (folder / name).read_text()
        assert old in source, f"{name} has changed"
        try:
            (folder / name).write_text(source.replace(old, new, 1))
            wrong += is_wrong(*gate(code, folder, what, own + others), cause)
        finally:
            (folder / name).write_text(source)
    return wrong


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("codes", nargs="*", default=list(FAULTS))
    parser.add_argument("-k", dest="text", default="")
    args = parser.parse_args()
    wrong = sum(try_code(code, args.work.resolve() / code, args.text) for code in args.codes)
    print(f"{wrong} wrong")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
