/* k laplacian(u) - a u_x - c u on the unit line or square, with a switch for each fault:
   transport CELLS [T_END [STEPS]]. Without T_END it solves the steady problem. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include "mms.h"

#ifndef K
#define K 1 /* the factors on the three terms, and on the source */
#endif
#ifndef A
#define A 1
#endif
#ifndef C
#define C 1
#endif
#ifndef Q
#define Q 1
#endif
#ifndef DECAY
#define DECAY(u) (u)
#endif
#ifndef WALL
#define WALL 1 /* a factor on the value at x = 1 */
#endif
#ifndef UPWIND
#define UPWIND 0
#endif
#ifndef DIGITS
#define DIGITS 17
#endif

#if AXES == 1
#define PLACE(p) ((p) * h)
#else
#define PLACE(p) ((p) / across * h), ((p) % across * h)
#endif
#if STEADY
#define AT(p, t) PLACE(p)
#else
#define AT(p, t) PLACE(p), (t)
#endif
#define CALL(function, ...) function(__VA_ARGS__)
#define EACH(p) for (int p = 0; p < size; p++)

static const double k = 0.1 * K, a = 0.5 * A, c = 2.0 * C;
static int n, across, size;
static double h, side, behind, ahead, centre;

static int is_wall(int p) {
  return p / across % n == 0 || (AXES == 2 && p % across % n == 0);
}

static double wall(int p, double t) {
  return CALL(mms_boundary, AT(p, t)) * (p / across == n ? WALL : 1);
}

static double rate(const double *u, int p, double t) {
  double sum = behind * u[p - across] + centre * u[p] + ahead * u[p + across];
  if (AXES == 2) sum += side * (u[p - 1] + u[p + 1]);
  return sum - c * DECAY(u[p]) + Q * CALL(mms_source, AT(p, t));
}

#if STEADY
/* Correct u by a banded solve with the linear equation's matrix, until that changes nothing. */
#define M(p, q) band[(p) * (2 * across + 1) + (q) - (p) + across]
static void solve(double *u, double *r, char **arguments) {
  double *band = calloc(size * (2 * across + 1), sizeof *band);
  EACH(p) {
    u[p] = is_wall(p) ? wall(p, 0) : 0;
    M(p, p) = is_wall(p) ? 1 : centre - c;
    if (!is_wall(p) && AXES == 2) M(p, p - 1) = M(p, p + 1) = side;
    if (!is_wall(p)) M(p, p - across) = behind, M(p, p + across) = ahead;
  }
  EACH(p) for (int q = p + 1; q <= p + across && q < size; q++) {
    M(q, p) /= M(p, p);
    for (int s = p + 1; s <= p + across && s < size; s++) M(q, s) -= M(q, p) * M(p, s);
  }
  for (double change = 1, sweep = 0; change > 1e-13 && sweep < 60; sweep++) {
    EACH(p) r[p] = is_wall(p) ? 0 : -rate(u, p, 0);
    EACH(p) for (int q = p + 1; q <= p + across && q < size; q++) r[q] -= M(q, p) * r[p];
    change = 0;
    for (int p = size - 1; p >= 0; p--) {
      for (int q = p + 1; q <= p + across && q < size; q++) r[p] -= M(p, q) * r[q];
      u[p] += r[p] /= M(p, p);
      change = fmax(change, fabs(r[p]));
    }
  }
}
#else
/* Euler's method, with steps that shrink as h^2. */
static void solve(double *u, double *r, char **arguments) {
  double t_end = arguments[0] ? atof(arguments[0]) : 0.5;
  int steps = arguments[0] && arguments[1] ? atoi(arguments[1]) : ceil(t_end * n * n);
  double dt = t_end / steps;
  EACH(p) u[p] = CALL(mms_initial, PLACE(p));
  for (int step = 0; step < steps && isfinite(u[size / 2]); step++) {
    EACH(p) r[p] = is_wall(p) ? 0 : rate(u, p, step * dt);
    EACH(p) u[p] = is_wall(p) ? wall(p, (step + 1) * dt) : u[p] + dt * r[p];
  }
}
#endif

int main(int count, char **arguments) {
  n = atoi(arguments[1]), h = 1.0 / n;
  across = AXES == 2 ? n + 1 : 1, size = (n + 1) * across;
  side = k / (h * h), centre = -2 * AXES * side - UPWIND * a / h;
  behind = side + (1 + UPWIND) * a / (2 * h), ahead = side - (1 - UPWIND) * a / (2 * h);
  double *u = calloc(2 * size, sizeof *u);
  solve(u, u + size, arguments + 2);
  puts(AXES == 2 ? "x y u" : "x u");
  EACH(p) printf(AXES == 2 ? "%.17g %.17g " : "%.17g ", PLACE(p)), printf("%.*g\n", DIGITS, u[p]);
}
