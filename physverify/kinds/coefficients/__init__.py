"""Methods as tables of coefficients: Runge-Kutta, multistep, stencils and quadrature rules."""
