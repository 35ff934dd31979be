/* k u_xx - a u_x by Euler's method, with a value at x = 0 and a slope at x = 1, whose stencil has
   the order OUTLET: outlet CELLS T_END. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include "mms.h"

int main(int count, char **arguments) {
  const double k = 0.015, a = 0.2, t_end = atof(arguments[2]);
  const int n = atoi(arguments[1]), steps = ceil(t_end * k * n * n / 0.25);
  const double h = 1.0 / n, dt = t_end / steps;
  double *u = calloc(n + 1, sizeof *u), *rate = calloc(n + 1, sizeof *rate);
  for (int i = 0; i <= n; i++) u[i] = mms_initial(i * h);
  for (int step = 1; step <= steps; step++) {
    for (int i = 1; i < n; i++)
      rate[i] = k * n * n * (u[i - 1] - 2 * u[i] + u[i + 1]) - a * n * (u[i + 1] - u[i - 1]) / 2 +
                mms_source(i * h, (step - 1) * dt);
    for (int i = 1; i < n; i++) u[i] += dt * rate[i];
    double rise = h * mms_gradient_x(1, step * dt);
    u[0] = mms_boundary(0, step * dt);
    u[n] = OUTLET == 1 ? u[n - 1] + rise : (4 * u[n - 1] - u[n - 2] + 2 * rise) / 3;
  }
  puts("x u");
  for (int i = 0; i <= n; i++) printf("%.17g %.17g\n", i * h, u[i]);
}
