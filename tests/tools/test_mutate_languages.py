"""The slips of C, C++ and Fortran, and what keeps a mutant valid in each."""

import random
import shutil
import subprocess

import pytest
from helpers.projects import ROOT

from physverify.tools.mutate import languages
from physverify.tools.mutate.slips import slips_in

AROUND = {
    "c": "void step(double *p, double h) {{\nfor (;;) {{}}\n{}\n}}\n",
    "cpp": "void A::step(double h) {{\nfor (int i = f(); ; ) {{}}\n{}\n}}\n",
    "f90": "subroutine step(u, h)\nreal :: u(:, :)\n{}\ndo i = f(), g(); end do; end\n",
}
needs_fortran = pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")


def read(name, text):
    source = languages.read(name, text if isinstance(text, bytes) else text.encode())
    return source, [slip for slip, _ in slips_in(source, source.computations)]


def mutants(suffix, line):
    source, slips = read(f"a.{suffix}", AROUND[suffix].format(line))
    assert not source.unparsed
    own = (slip for slip in slips if 2 < slip.line <= 3 + line.count("\n"))
    return {"\n".join(source.mutated(s).decode().split("\n")[2:-2]): s.kind for s in own}


@pytest.mark.parametrize(
    ("suffix", "line", "mutant", "kind"),
    [
        ("c", "a = b + c;", "a = b - c;", "sign"),
        ("c", "a = b+-c;", "a = b- -c;", "sign"),
        ("c", "a = b - -c;", "a = -(-c);", "dropped-term"),
        ("c", "a = -2.5f * c;", "a = 2.5f * c;", "sign"),
        ("c", "a = f(x, -1);", "a = f(x, 1);", "sign"),
        ("c", "return-x;", "return x;", "sign"),
        ("c", "a += b;", "a -= b;", "sign"),
        ("c", "a = b**p;", "a = b/ *p;", "division"),
        ("c", "a = 0.5f * b;", "a = 1.0f * b;", "factor"),
        ("c", "a = b / 3u;", "a = b / 6u;", "factor"),
        ("c", "a = b / 3u;", "a = b / 3.03;", "constant"),
        ("c", "double g = 1e-9L;", "double g = 1.01e-9L;", "constant"),
        ("c", "a = pow(r, 3);", "a = pow(r, 4);", "power"),
        ("c", "a = p[i + 1];", "a = p[i];", "index"),
        ("c", "k = j * n + i; a = p[k];", "k = j * n + i + 1; a = p[k];", "index"),
        ("c", "for (i = 0; i < n; i++);", "for (i = 0; i < n - 1; i++);", "loop-bound"),
        ("c", "for (int i = 1; i < n; i++);", "for (int i = 2; i < n; i++);", "loop-bound"),
        ("c", "while (ok && t < end);", "while (ok && t <= end);", "loop-bound"),
        ("c", "f(t + h / 2, p);", "f(t + h, p);", "stage-time"),
        ("cpp", "a = 1'000.0;", "a = 1010.0;", "constant"),
        ("cpp", "a = w(k, i - 1);", "a = w(k, i);", "index"),
        ("cpp", "w(m) = 0;", "w(m + 1) = 0;", "index"),
        ("cpp", "a = std::pow(r, 2.0);", "a = std::pow(r, 3.0);", "power"),
        ("cpp", "Real g{9.81};", "Real g{9.9081};", "constant"),
        (
            "cpp",
            'each("x", KOKKOS_LAMBDA(int j) { a += w(j); });',
            'each("x", KOKKOS_LAMBDA(int j) { a += w(j - 1); });',
            "index",
        ),
        ("f90", "a = 1.d0 * b", "a = 2.0d0 * b", "factor"),
        ("f90", "a = 2._dp * b", "a = 2.02_dp * b", "constant"),
        ("f90", "a = 1.5D-7", "a = 1.515D-7", "constant"),
        ("f90", "a = -b + c", "a = 2 * (-b) + c", "factor"),
        ("f90", "a = r**3", "a = r**4", "power"),
        ("f90", "a = U(m + 1, 2:n)", "a = U(m, 2:n)", "index"),
        ("f90", "a = u(1, 2:n)", "a = u(1, 2:n - 1)", "index"),
        ("f90", "a = s%of_a_module(i)", "a = s%of_a_module(i + 1)", "index"),
        ("f90", "a = func(x + 1)", "a = func(x - 1)", "sign"),
        ("f90", "a = real(i + 1)", "a = real(i - 1)", "sign"),
        ("f90", "do j = 1, n; end do", "do j = 1, n - 1; end do", "loop-bound"),
        ("f90", "do while (t.LT.e); end do", "do while (t<=e); end do", "loop-bound"),
        ("f90", "call f(t + h/2, u)", "call f(t, u)", "stage-time"),
        ("f90", "CALL F(T, U)", "CALL F(T + h, U)", "stage-time"),
        ("f90", "if (ok) a = b / c", "if (ok) a = b * c", "division"),
        ("f90", "real, parameter :: g = 9.81", "real, parameter :: g = 9.9081", "constant"),
        ("f90", "data w /3*0.5/", "data w /3*0.505/", "constant"),
    ],
)
def test_the_slips_of_the_field(suffix, line, mutant, kind):
    found = mutants(suffix, line)
    assert found.get(mutant) == kind, found


@pytest.mark.parametrize(
    ("suffix", "line"),
    [
        ("c", 'printf("%g", 2.5 * x);'),
        ("c", 'log_error("bad", n + 1);'),
        ("c", "assert(x - 1 < 0.5);"),
        ("c", "q = malloc((n + 2) * sizeof(double));"),
        ("c", "double a[N + 1];"),
        ("c", "q = p + n;"),
        ("c", "n = atoi(argv[1]);"),
        ("c", "#define TWICE(x) \\\n  (2.0 * (x))"),
        ("c", "#if N + 1 > 2\n#endif"),
        ("c", "/* a = 2.0 * b; */ // a = 2.0 * b;"),
        ("c", "a = 2.0; // physverify: ignore[mutate]"),
        ("c", "a = 2.0; /* physverify: ignore[mutate] */"),
        ("cpp", "std::cout << 2.5 * x << std::endl;"),
        ("cpp", "throw Bad(n + 1);"),
        ("cpp", "auto q = new double[n + 1];"),
        ("cpp", "std::array<double, 2 * N> a;"),
        ("f90", "write(*, '(f8.2)') 2.5 * x"),
        ("f90", "if (ok) print *, u(i + 1, 1)"),
        ("f90", "call fatal('too many', n + 1)"),
        ("f90", "real :: T(9); call f(T)"),
        ("f90", "allocate(v(0:n + 1))"),
        ("f90", "real(kind=2 * 4) :: v(n + 1)"),
        ("f90", "integer, parameter :: dp = kind(1.d0)"),
        ("f90", "a = 2.0  ! physverify: ignore[mutate]"),
        ("f90", "!$omp parallel do if(n > 2 * m)"),
    ],
)
def test_what_is_no_physics_is_left_alone(suffix, line):
    assert mutants(suffix, line) == {}


def test_only_what_parses_is_mutated():
    text = "void f() {\n  a = b + c;\n  d = 2.0 * @ e;\n}\nvoid g() { a = b / c; }\n"
    source, slips = read("a.c", text)
    assert (source.unparsed, {slip.line for slip in slips}) == ({3}, {2, 5})


def test_branches_that_each_open_a_block_are_read_by_the_first():
    branches = "#ifdef A\nif (a > 1.0) {\n#else\nif (a > 2.0) {\n#endif\n"
    source, slips = read("a.c", f"void f() {{\n{branches}b = c + d;\n}}\n}}\n")
    assert (source.unparsed, {slip.line for slip in slips}) == ({5}, {3, 7})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.c", b"\xef\xbb\xbf/* \xc5ngstr\xf6m */\r\ndouble f() { return /* \xb5 */ 2.5; }\r\n"),
        ("a.f90", b"! \xc5ngstr\xf6m\r\nreal :: a = 2.5 ! \xb5\r\nend\r\n"),
        ("a.inc", b"      real a\r\n      parameter (a = 2.5)\r\n"),
        ("a.h", b"real, parameter :: a = 2.5"),
        ("free.f", b"a = 2.5\ncall b\nend\n"),
    ],
)
def test_every_other_byte_survives(name, text):
    source, (slip,) = read(name, text)
    assert (source.unparsed, source.mutated(slip)) == (set(), text.replace(b"2.5", b"2.525"))


def numbered(*cards):
    return "".join(f"{card:72}HEAT{10 * n:04}\n" for n, card in enumerate(cards, 1))


FIXED = numbered(
    "C     A = 2.0 * B",
    "      PROGRAM P",
    "      DOUBLE PRECISION U(4), A",
    "      DATA U /1.D0, 2.D0, 4.D0, 8.D0/",
    "      DO 10 I = 2, 2",
    "      A = 3.D0 * U(I) -   ! first",
    "* between the cards",
    "     1    (U(I + 1) +",
    "     $" + "U(I - 1)) / 7.D0".rjust(66),
    "   10 CONTINUE",
    "      PRINT *, A, 'DONE!'",
    "      END",
)
LONG = f"real(8) :: a, b = 3, c = 7\n{'a = b - c / 7.d0':>132}\nprint *, a\nend\n"


@needs_fortran
@pytest.mark.parametrize(
    ("name", "text", "old", "new", "value"),
    [
        ("a.f", FIXED, b"7.D0", b"7.07D0", 6 - 5 / 7.07),
        ("a.f", FIXED, b"3.D0", b"6.0D0", 12 - 5 / 7),
        ("a.f", FIXED, b"I - 1", b"I", 6 - 6 / 7),
        ("a.f", FIXED, None, b"-(U(I + 1) + U(I - 1)) / 7.D0", -5 / 7),
        ("a.f90", LONG, b"7.d0", b"14.0d0", 2.5),
        ("a.f90", LONG, b"b", b"2 * b", 5),
    ],
)
def test_a_mutant_keeps_to_the_columns(tmp_path, name, text, old, new, value):
    source, slips = read(name, text)
    slip = next(s for s in slips if s.text == new and old in (None, source.text[s.start : s.end]))
    (tmp_path / name).write_bytes(source.mutated(slip))
    subprocess.run(["gfortran", "-Werror", name], cwd=tmp_path, check=True)
    printed = subprocess.check_output([tmp_path / "a.out"])
    assert float(printed.split()[0]) == pytest.approx(value, rel=1e-12)


def random_expression(rng, atoms, power, depth):
    if depth == 0:
        return rng.choice(atoms)
    left, right = (random_expression(rng, atoms, power, rng.randrange(depth)) for _ in "lr")
    shape = rng.choice(["{} + {}", "{}-{}", "{}*{}", "{} / ({})", "(-{}-{})", "f(t, {}+{})", power])
    return shape.format(left, right)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("name", "compiler", "atoms", "power", "unit"),
    [
        (
            "a.c",
            "gcc",
            ["x", "2", "0.5f", "1e-3", "u[i+1]", "u[2*i]", "(*u)", "(double)i"],
            "pow({}+{}, 2)",
            "double f(double, double), pow(double, double);\n"
            "double NAME(double x, double t, double h, double *u, int i) {{ return {}; }}\n",
        ),
        (
            "a.f90",
            "gfortran",
            ["x", "2.d0", "1e-3", "3._8", "u(i+1)", "u(2*i)", "dble(i)"],
            "({}+{})**2",
            "function NAME(x, t, h, u, i)\nreal(8) :: u(*), x, t, h, f\nNAME = {}\nend\n",
        ),
    ],
)
def test_every_mutant_of_a_random_formula_is_other_code_that_compiles(
    tmp_path, seed, name, compiler, atoms, power, unit
):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    rng, units = random.Random(seed), []
    for _ in range(8):
        source, slips = read(name, unit.format(f"x + {random_expression(rng, atoms, power, 3)}"))
        texts = [source.mutated(slip) for slip in slips]
        assert len({b"".join(text.split()) for text in [source.text, *texts]}) == len(texts) + 1
        units += texts
    assert len(units) > 50
    whole = b"".join(text.replace(b"NAME", b"g%d" % n) for n, text in enumerate(units))
    (tmp_path / name).write_bytes(whole)
    flags = ["-fsyntax-only", "-pedantic-errors"]
    flags += ["-std=f2008"] if compiler == "gfortran" else []
    subprocess.run([compiler, *flags, name], cwd=tmp_path, check=True)


@pytest.mark.parametrize("file", ["dam_break/dam.c", "heat_blocks/heat.f90"])
def test_every_mutant_of_real_code_differs_and_parses(file):
    source, slips = read(file, (ROOT / "examples" / file).read_bytes())
    for slip in random.Random(0).sample(slips, 12):
        mutant = languages.read(file, source.mutated(slip))
        assert mutant.text.split() != source.text.split()
        assert not mutant.unparsed


def test_a_generated_sum_is_not_too_deep():
    terms = " + ".join(["x"] * 1200)
    for name, text in (("a.c", f"double y = {terms};"), ("a.f90", f"y = {terms}\nend")):
        assert len(languages.read(name, text.encode()).computations) == 1
