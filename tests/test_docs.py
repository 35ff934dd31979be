import re

from conftest import ROOT

from physverify.cards import findings
from physverify.mathematics.judge import REASONS

README = (ROOT / "README.md").read_text("utf-8")
SOLVER = """
    import numpy as np
    def slope(y):
        return np.array([y[1], -9.81 * np.sin(y[0]) - 0.3 * y[1]])
    def simulate(y, t_end, n):
        h = t_end / n
        for _ in range(n):
            k1 = slope(y)
            k2 = slope(y + h / 3 * k1)
            k3 = slope(y + h * (k2 - k1 / 3))
            y = y + h / 8 * (k1 + 3 * k2 + 3 * k3 + slope(y + h * (k1 - k2 + k3)))
        return y
"""


def block(language, page=README):
    return re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1]


def test_the_readme_s_spec_passes_a_right_solver_and_fails_a_wrong_one(project):
    project.write("verify_solver.py", block("python"))
    project.write("solver.py", SOLVER)
    assert project.run().statuses == ["PASS"]
    project.write("solver.py", SOLVER.replace("9.81", "9.8"))
    assert project.run().statuses == ["FAIL"]


def test_the_manual_s_pde_spec_passes_a_right_solver_and_fails_a_wrong_one(project):
    solver = """
        import numpy as np
        def solve(q, left, right, n):
            matrix = (2 * np.eye(n + 1) - np.eye(n + 1, k=1) - np.eye(n + 1, k=-1)) * n**2
            matrix[[0, n]] = np.eye(n + 1)[[0, n]]
            return np.linalg.solve(matrix, [left, *q(np.arange(1, n) / n), right])
    """
    project.write("verify_it.py", block("python", (ROOT / "docs/specs.md").read_text("utf-8")))
    project.write("solver.py", solver)
    assert project.run().statuses == ["PASS"]
    project.write("solver.py", solver.replace("n**2", "(n + 1)**2"))
    assert project.run().statuses == ["FAIL"]


def test_the_readme_shows_real_output(project):
    project.add_example()
    project.break_damping()
    out = project.run().out
    assert all(line in out for line in block("text").splitlines())


def test_ci_runs_the_readme_s_test_command():
    command = next(line for line in README.splitlines() if "pytest" in line)
    assert set(command.split(" && ")) <= set((ROOT / ".ci/run").read_text().splitlines())


def test_every_reason_is_documented():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "physverify").rglob("*.py"))
    written = r'(?:reason(?:=| = |, \w+ = [\w, ]*| = \w+, )|BadOutput\(\s*)"([a-z-]+)"'
    reasons = {*REASONS, *findings.REASONS, *re.findall(written, source)}
    page = (ROOT / "docs/reports.md").read_text("utf-8")
    assert len(reasons) > 30
    assert {reason for reason in reasons if f"`{reason}`" not in page} == set()


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = (page.parent / file if file else page).read_text("utf-8")
            headings = re.findall(r"^#+ (.*)", target, re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            assert not anchor or anchor in slugs, f"{page.name}: {file}#{anchor}"
