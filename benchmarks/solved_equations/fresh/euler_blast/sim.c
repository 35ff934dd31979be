/* A blast in a crosswind meets a dense cloud: 2-D Euler in a periodic box, in SI units.
 * MUSCL on the primitive variables, HLL fluxes, two-stage Runge-Kutta. Usage: sim N */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define GAMMA 1.4
#define BOX 10.0
#define T_END 6.0e-3
#define CFL 0.5
#define DUMPS 22

enum { RHO, MX, MY, EN, NVAR };
typedef double State[NVAR]; /* rho, mx, my, E; or rho, u, v, p */

static int n;
static double dx;
static State *cons, *stage, *prim, *slope, *rate;

static inline int at(int i, int j)
{
    i += i < 0 ? n : i >= n ? -n : 0;
    j += j < 0 ? n : j >= n ? -n : 0;
    return j * n + i;
}

static inline double lesser(double a, double b) { return a < b ? a : b; }
static inline double greater(double a, double b) { return a > b ? a : b; }
static inline double sound(const State w) { return sqrt(GAMMA * w[3] / w[0]); }

static inline void to_conserved(const State w, State q)
{
    q[RHO] = w[0];
    q[MX] = w[0] * w[1];
    q[MY] = w[0] * w[2];
    q[EN] = w[3] / (GAMMA - 1) + 0.5 * w[0] * (w[1] * w[1] + w[2] * w[2]);
}

static void find_primitives(State *q)
{
    for (int c = 0; c < n * n; c++) {
        double *w = prim[c];
        w[0] = q[c][RHO];
        w[1] = q[c][MX] / w[0];
        w[2] = q[c][MY] / w[0];
        w[3] = (GAMMA - 1) * (q[c][EN] - 0.5 * w[0] * (w[1] * w[1] + w[2] * w[2]));
    }
}

static inline void flux(int axis, const State w, double energy, State f)
{
    double rho = w[0], u = w[1], v = w[2], p = w[3];
    if (axis == 0) {
        f[RHO] = rho * u;
        f[MX] = rho * u * u + p;
        f[MY] = rho * v * u;
        f[EN] = energy * u + p * u;
    } else {
        f[RHO] = rho * v;
        f[MX] = rho * u * v;
        f[MY] = rho * v * v + p;
        f[EN] = energy * v + p * v;
    }
}

static inline void hll(int axis, const State wl, const State wr, State f)
{
    State ql, qr, fl, fr;
    to_conserved(wl, ql);
    to_conserved(wr, qr);
    flux(axis, wl, ql[EN], fl);
    flux(axis, wr, qr[EN], fr);
    double cl = sound(wl), cr = sound(wr);
    double sl = lesser(0, lesser(wl[1 + axis] - cl, wr[1 + axis] - cr));
    double sr = greater(0, greater(wl[1 + axis] + cl, wr[1 + axis] + cr));
    double scale = 1 / (sr - sl);
    for (int k = 0; k < NVAR; k++)
        f[k] = (sr * fl[k] - sl * fr[k] + sl * sr * (qr[k] - ql[k])) * scale;
}

static inline double limited(double a, double b)
{
    return a * b > 0 ? 2 * a * b / (a + b) : 0; /* van Leer */
}

static void find_rate(State *q)
{
    double per_dx = 1 / dx;
    find_primitives(q);
    for (int c = 0; c < n * n; c++)
        for (int k = 0; k < NVAR; k++)
            rate[c][k] = 0;
    for (int axis = 0; axis < 2; axis++) {
        int di = axis == 0, dj = axis == 1;
        for (int j = 0; j < n; j++)
            for (int i = 0; i < n; i++) {
                int l = at(i - di, j - dj), c = at(i, j), r = at(i + di, j + dj);
                for (int k = 0; k < NVAR; k++)
                    slope[c][k] = limited(prim[c][k] - prim[l][k], prim[r][k] - prim[c][k]);
            }
        for (int j = 0; j < n; j++)
            for (int i = 0; i < n; i++) {
                int l = at(i, j), r = at(i + di, j + dj);
                State wl, wr, f;
                for (int k = 0; k < NVAR; k++) {
                    wl[k] = prim[l][k] + 0.5 * slope[l][k];
                    wr[k] = prim[r][k] - 0.5 * slope[r][k];
                }
                hll(axis, wl, wr, f);
                for (int k = 0; k < NVAR; k++) {
                    rate[l][k] -= f[k] * per_dx;
                    rate[r][k] += f[k] * per_dx;
                }
            }
    }
}

/* Each cell starts with the mean of 4 x 4 samples. */
static void initialise(void)
{
    for (int c = 0; c < n * n; c++)
        for (int s = 0; s < 16; s++) {
            double x = (c % n + (s % 4 + 0.5) / 4) * dx, y = (c / n + (s / 4 + 0.5) / 4) * dx;
            State w = {1.2, 120, -70, 1.0e5}, q;
            w[0] += 2.0 * exp(-(pow(x - 7.2, 2) + pow(y - 3.2, 2)) / 1.5);
            if (pow((x - 4.2) / 2.0, 2) + pow((y - 5.5) / 1.5, 2) < 1) {
                w[0] = 3.6;
                w[3] = 6.0e5;
            }
            to_conserved(w, q);
            for (int k = 0; k < NVAR; k++)
                cons[c][k] += q[k] / 16;
        }
}

static void dump(int index, double t)
{
    char name[32];
    snprintf(name, sizeof name, "out%04d.dat", index);
    FILE *out = fopen(name, "w");
    if (!out) {
        perror(name);
        exit(1);
    }
    find_primitives(cons);
    fprintf(out, "# time=%.6g\n# x y rho u v p\n", t);
    for (int c = 0; c < n * n; c++)
        fprintf(out, "%.6g %.6g %.6g %.6g %.6g %.6g\n", (c % n + 0.5) * dx, (c / n + 0.5) * dx,
                prim[c][0], prim[c][1], prim[c][2], prim[c][3]);
    fclose(out);
}

int main(int argc, char **argv)
{
    if (argc != 2 || (n = atoi(argv[1])) < 4) {
        fprintf(stderr, "usage: sim N\n");
        return 2;
    }
    dx = BOX / n;
    cons = calloc(5 * (size_t)n * n, sizeof(State));
    stage = cons + n * n;
    prim = stage + n * n;
    slope = prim + n * n;
    rate = slope + n * n;
    initialise();

    double t = 0;
    int dumps = 0;
    dump(dumps++, t);
    while (t < T_END) {
        find_rate(cons);
        double fastest = 0;
        for (int c = 0; c < n * n; c++)
            fastest = greater(fastest, fabs(prim[c][1]) + fabs(prim[c][2]) + 2 * sound(prim[c]));
        double dt = CFL * dx / fastest;
        int last = t + dt >= T_END;
        if (last)
            dt = T_END - t;
        for (int c = 0; c < n * n; c++)
            for (int k = 0; k < NVAR; k++)
                stage[c][k] = cons[c][k] + dt * rate[c][k];
        find_rate(stage);
        for (int c = 0; c < n * n; c++)
            for (int k = 0; k < NVAR; k++)
                cons[c][k] = 0.5 * (cons[c][k] + stage[c][k] + dt * rate[c][k]);
        t = last ? T_END : t + dt;
        if (last || t >= dumps * T_END / DUMPS) /* the first step past each output time */
            dump(dumps++, t);
    }
    return 0;
}
