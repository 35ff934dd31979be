"""`bless`, and `--against` on what the runs of a compiled code give."""

import json
import shutil

import pytest

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("make") or not shutil.which("cc"), reason="needs cc, make"),
]

MAIN = """#include <math.h>
#include <stdio.h>
#include <stdlib.h>
double slope(double left, double right);
double decay(void);
int main(int count, char **words) {
    int n = atoi(words[1]);
    double u[512], flux[512], speed;
    if (fscanf(fopen("deck.in", "r"), "%lf", &speed) != 1) return 1;
    for (int i = 0; i < n; i++) u[i] = 2 + sin(2 * M_PI * (i + 0.5) / n);
    for (int step = 0; step < n; step++) {
        for (int i = 0; i < n; i++)
            flux[i] = u[i] + (1 - speed) / 2
                * slope(u[i] - u[(i + n - 1) % n], u[(i + 1) % n] - u[i]);
        for (int i = 0; i < n; i++)
            u[i] = (u[i] - speed * (flux[i] - flux[(i + n - 1) % n])) * exp(-decay() / n);
    }
    puts("x u");
    for (int i = 0; i < n; i++) printf("%.16g %.16g\\n", (i + 0.5) / n, u[i]);
}
"""
PARTS = """double slope(double left, double right) {
    return right;
}

double decay(void) {
    return 0.3;
}
"""
MAKEFILE = "sim: main.o parts.o\n\tcc -o $@ $^ -lm\n%.o: %.c\n\techo $< >> {log}; cc -c $<\n"
ENTRY = {"kind": "simulation", "name": "wave", "command": "./sim {n}", "deck": "deck.in"}
ENTRY["ns"] = [16, 32, 64, 128]
BETTER, FAULT = ("return right", "return (left + right) / 2"), ("0.3", "0.30003")


class Code:
    def __init__(self, repository):
        self.project, self.log = repository, repository.folder.parent / "compiled"
        files = {"main.c": MAIN, "parts.c": PARTS, "deck.in": "0.4", ".gitignore": "sim\n*.o\n"}
        for name, text in (files | {"Makefile": MAKEFILE.format(log=self.log)}).items():
            repository.write(name, text)
        self.spec()

    def spec(self, *others, **keys):
        text = json.dumps({"build": "make", "checks": [ENTRY | keys, *others]}, indent=1)
        self.project.write("verify_it.yaml", text)

    def compiled(self):
        """List the files that have been compiled since the last call."""
        names = self.log.read_text().split() if self.log.exists() else []
        self.log.unlink(missing_ok=True)
        return names

    def bless(self):
        return self.project.physverify(["bless"])


@pytest.fixture
def code(repository):
    return Code(repository)


def test_a_review_needs_no_claim_and_keeps_the_base(code, repository):
    repository.commit()
    assert repository.run().code == 2
    repository.edit("parts.c", *BETTER)
    run = repository.review()
    assert (run.code, run.reasons) == (0, ["same-limit"])
    assert "Answer of wave: the same limit, and" in run.out and len(code.compiled()) == 4
    assert repository.review().reasons == ["same-limit"] and code.compiled() == []

    repository.edit("parts.c", *FAULT, "(left + right) / 2", "right")
    run = repository.review()
    assert (run.code, run.reasons, run.culprits) == (1, ["limit-changed"], {("parts.c", 6)})
    assert set(code.compiled()) == {"parts.c"} and "--against HEAD" in run.out
    run = repository.review("--allow-weakening", "--no-cached")
    assert run.code == 0 and "(allowed)" in run.out and "main.c" in code.compiled()
    assert repository.git("status", "--short").stdout == " M parts.c\n"


def test_a_lost_order_and_a_hidden_fault_lead_to_their_lines(code, repository):
    repository.commit()
    repository.edit("parts.c", "return right", "return 0")
    run = repository.review()
    assert (run.reasons, run.culprits) == (["accuracy-lost"], {("parts.c", 2)})
    repository.edit("parts.c", "return 0;", "return (left + right) / 2;", "0.3", "0.31")
    run = repository.review()
    assert (run.reasons, run.culprits) == (["limit-changed"], {("parts.c", 6)})


def test_a_base_that_cannot_be_built_is_no_evidence(code, repository):
    repository.edit("parts.c", "return 0.3;", "return 0.3")
    repository.commit()
    repository.edit("parts.c", "return 0.3", "return 0.3;")
    run = repository.review()
    assert run.code == 1 and "the base gave no answer to compare with: the build failed" in run.out


def test_a_new_deck_runs_on_both_sides(code, repository):
    repository.commit()
    repository.write("deck.in", "0.5")
    code.spec(ns=[24, 48, 96])
    run = repository.review()
    assert run.reasons == ["unchanged"] and "ran with the new deck.in and `ns`" in run.out
    repository.edit("parts.c", *FAULT)
    assert repository.review().culprits == {("parts.c", 6)}


def test_a_fault_cannot_hide_where_the_new_setup_does_not_look(code, repository):
    repository.commit()
    repository.edit("main.c", "exp(-decay() / n)", "exp(-decay() / n * (count > 2 ? 1 : 2))")
    code.spec(command="./sim {n} legacy")
    run = repository.review()
    assert run.reasons == ["limit-changed"] and "ran with the base's `command`" in run.out
    assert run.culprits == {("main.c", repository.line_of("main.c", "count > 2"))}


def test_a_change_cannot_excuse_itself_and_a_mend_needs_no_label(code, repository):
    exact = {"u": "exp(-0.2)*(2 + sin(2*pi*(x - 0.4)))"}
    code.spec({**ENTRY, "name": "one", "ns": [16], "bounded": {"u": [0, 9]}}, exact=exact, order=2)
    repository.commit()
    repository.edit("parts.c", "0.3", "0.2")
    repository.edit("verify_it.yaml", '"name": "one",', '"name": "one", "rtol": 0.5,')
    run = repository.review("--bisect-timeout", "0")
    assert run.reasons == ["order-confirmed", "limit-changed", "within-bounds", "answer-changed"]
    assert repository.review("-k", "wave").code == 0


def test_bless_stores_says_what_changed_and_the_ratchet_judges_it(code, repository):
    code.spec(baseline="stored/wave.npz", bounded={"u": [0, 3]})
    run = repository.run()
    assert run.reasons[-1] == "no-baseline" and run.code == 1
    assert code.bless().reasons == ["stored"] and repository.run().code == 0
    repository.commit()
    assert code.bless().reasons == ["unchanged"]

    repository.edit("parts.c", *BETTER)
    assert "more accurate" in code.bless().out
    run = repository.review()
    assert run.code == 0 and "its baseline was rewritten: the same limit" in run.out
    repository.edit("parts.c", "0.3", "0.31")
    assert repository.run().reasons[-1] == "limit-changed"
    assert "the physics changed" in code.bless().out and repository.run().code == 0
    run = repository.review("--bisect-timeout", "0")
    assert run.code == 1 and [each["reason"] for each in run.findings] == ["limit-changed"]


def test_bless_loses_no_file(code, repository):
    own = repository.write("mine.npz", "the user's own")
    failing = ENTRY | {"name": "b", "baseline": "b.npz", "bounded": {"u": [0, 1]}}
    twins = [ENTRY | {"name": name, "baseline": "shared.npz"} for name in "cd"]
    code.spec(failing, *twins, ENTRY | {"name": "e", "conserved": "u"}, baseline="mine.npz")
    run = code.bless()
    assert run.reasons == ["bad-input", "out-of-bounds", "not-stored", "bad-input", "bad-input"]
    assert list(repository.folder.glob("*.npz")) == [own] and own.read_text() == "the user's own"


def test_bless_takes_a_new_answer_for_no_failed_run(repository):
    table = {"kind": "data", "name": "log", "file": "log.csv", "baseline": "log.npz"}
    repository.write(
        "verify_it.yaml", json.dumps({"checks": [table | {"command": "cp a log.csv"}]})
    )
    own = repository.write("log.csv", "the user's own")
    for energy in ("1.3456", "1.4456"):
        repository.write("a", f"t,E\n0,1.2345\n1,{energy}\n")
        run = repository.physverify(["bless"])
        assert run.reasons == ["stored"] and "set aside" not in run.err
    assert own.read_text() == "the user's own" and not list(repository.folder.glob(".log*"))


def test_tables_quantities_and_matrices_have_baselines(repository):
    repository.write("rule.py", "def area(n):\n    return {'area': 1.0 + 1 / n**2}\n")
    repository.write("log.csv", "t,E\n0,1.2345\n1,1.3456\n")
    table = {"kind": "data", "name": "log", "file": "log.csv", "baseline": "log.npz"}
    table |= {"where": "t < last", "matrix": {"last": [1, 2]}}
    rule = {"kind": "refinement", "name": "area", "function": "rule:area", "quantity": "area"}
    checks = [table, rule | {"ns": [4, 8, 16, 32], "order": 2}]
    repository.write("verify_it.yaml", json.dumps({"checks": checks}))
    assert repository.physverify(["bless"]).reasons == ["stored"] * 2
    assert (repository.folder / "log-last=2.npz").exists()
    repository.commit()
    repository.edit("rule.py", "1.0", "1.0001")
    repository.edit("log.csv", "1.3456", "1.4456")
    repository.physverify(["bless"])
    run = repository.review()
    assert run.reasons == [*["unchanged"] * 2, "order-confirmed", "limit-changed", "answer-changed"]
    assert run.culprits == {("rule.py", 2)}
