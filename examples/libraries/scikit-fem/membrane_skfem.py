"""-div((1 + xy) grad u) = q on a square, by scikit-fem's quadratic triangles."""

from skfem import Basis, BilinearForm, ElementTriP2, LinearForm, MeshTri, condense, solve
from skfem.helpers import dot, grad


def deflection(source, boundary, n):
    basis = Basis(MeshTri().refined(n), ElementTriP2())
    stiffness = BilinearForm(lambda u, v, w: (1 + w.x[0] * w.x[1]) * dot(grad(u), grad(v)))
    load = LinearForm(lambda v, w: source(*w.x) * v)
    x, y = basis.doflocs
    system = stiffness.assemble(basis), load.assemble(basis)
    return x, y, solve(*condense(*system, x=boundary(x, y), D=basis.get_dofs()))
