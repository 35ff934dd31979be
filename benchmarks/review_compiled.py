"""`run --against` on Athena++: what a second review costs, and how soon it finds a faulty line.

    python benchmarks/review_compiled.py WORK

Athena++ is unpacked into WORK from ../shared, and built there and in the base's copy.
"""

import json
import statistics
import sys
from pathlib import Path

import yaml
from real_codes import SPECS, prepare
from review import commit, timed

RUNS = 11
BUILD = "sh -c 'python configure.py --prob=shock_tube --cflag=-O0 && make -j2'"
FAULTY = "src/hydro/rsolvers/hydro/hllc.cpp"
FAULT = FAULTY, "sr*fr[IEN] + sm*cp*am;", "sr*fr[IEN] + 1.0001*sm*cp*am;"
HARMLESS = [
    ("src/reconstruct/plm.cpp", "dwm(n,i) = 2.0*dw2/", "dwm(n,i) = (dw2 + dw2)/"),
    ("src/eos/adiabatic_hydro.cpp", "Real di = 1.0/u_d;", "const Real di = 1.0/u_d;"),
    ("src/hydro/new_blockdt.cpp", "BlockTimeStep() {", "BlockTimeStep() {  // the CFL condition"),
    (FAULTY, "Real igm1 = 1.0/gm1;", "const Real igm1 = 1.0/gm1;"),
]


def edit(folder, file, old, new):
    text = (folder / file).read_text()
    assert old in text, f"{file} has changed"
    (folder / file).write_text(text.replace(old, new, 1))
    return text[: text.index(old)].count("\n") + 1


def main(work):
    prepare("athena", folder := Path(work).resolve() / "athena")
    sod = yaml.safe_load((SPECS / "athena.yaml").read_text().replace("/shock_tube/", "/"))
    spec = {"build": BUILD, "build-timeout": 1800, "checks": sod["checks"][:1]}
    (folder / "verify_it.yaml").write_text(yaml.safe_dump(spec))
    (folder / ".gitignore").write_text("/bin\n/obj\n/Makefile\n/configure.log\n/src/defs.hpp\n")
    commit(folder)
    for change in HARMLESS:
        edit(folder, *change)
    seconds, done = timed(folder, "run")
    print(f"the first plain run, with the build: {seconds:.0f} s, exit {done.returncode}")
    seconds, done = timed(folder, "run", "--against", "HEAD")
    print(f"the first review: {seconds:.0f} s, exit {done.returncode}")
    plain, again = zip(
        *(
            [timed(folder, "run", *flags)[0] for flags in ([], ["--against", "HEAD"])]
            for _ in range(RUNS)
        ),
        strict=True,
    )
    plain, again = map(statistics.median, (plain, again))
    print(f"a later review: {again:.2f} s, {again / plain:.2f} times a plain run")

    line = edit(folder, *FAULT)
    seconds, done = timed(folder, "run", "--against", "HEAD", "--json", "-")
    checks = json.loads(done.stdout)["checks"]
    causes = {(x["file"], x["line"]) for each in checks for x in each["diagnosis"] if "line" in x}
    print(f"a fault of 0.01% among five hunks: {seconds:.0f} s; named {causes}")
    print(*(each["message"] for each in checks if each["status"] != "PASS"), sep="\n")
    return causes != {(FAULTY, line)}


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
