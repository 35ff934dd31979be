"""Points a second of `kind: expression`, beside a compiled Python loop, and its peak memory."""

import resource
import time
from itertools import product

from physverify import run_expression_checks

CASES = {
    "flattening": ("(i*464 + j)*465 + k", "i*215760 + j*465 + k"),
    "a remainder": ("(i*j + k) % 7", "(k + j*i) % 7"),
    "a wrap, with a zero divisor": ("(i - j) % k", "(i + k*j - j) % k"),
    "wide numbers": ("(i*j*k*k*k + i) // (j + 1)", "(i + k*k*k*j*i) // (1 + j)"),
}
SIDE = 465  # a hundred million points

for name, (baseline, candidate) in CASES.items():
    variables = {variable: [0, SIDE - 1] for variable in "ijk"}
    began = time.perf_counter()
    (result,) = run_expression_checks(
        variables=variables, baseline=baseline, candidate=candidate
    ).results
    ours = result.evidence["points"] / (time.perf_counter() - began)
    agree, began = eval(f"lambda i, j, k: {baseline} == {candidate}"), time.perf_counter()
    assert all(agree(*point) for point in product(range(1, 101), repeat=3))
    loop = 10**6 / (time.perf_counter() - began)
    print(f"{name}: {ours / 1e6:.0f} million a second, {ours / loop:.0f} times a Python loop's")
print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
