/* A shock tube with a moving driver gas: MUSCL, the HLL flux and Heun's method. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define GAMMA 1.4
#define CFL 0.45
#define T_END 0.2
#define FRAMES 32
#define NG 2

typedef double State[3];

static void to_primitive(const State q, State w) {
    w[0] = q[0];
    w[1] = q[1] / q[0];
    w[2] = (GAMMA - 1) * (q[2] - 0.5 * q[1] * w[1]);
}

static void to_conserved(const State w, State q) {
    q[0] = w[0];
    q[1] = w[0] * w[1];
    q[2] = w[2] / (GAMMA - 1) + 0.5 * w[0] * w[1] * w[1];
}

static double sound(const State w) { return sqrt(GAMMA * w[2] / w[0]); }

static void flux(const State w, const State q, State f) {
    double u = w[1], p = w[2];
    f[0] = q[1];
    f[1] = q[1] * u + p;
    f[2] = (q[2] + p) * u;
}

static double limit(double a, double b) { return a * b > 0 ? 2 * a * b / (a + b) : 0; }

static void riemann(const State wl, const State wr, State f) {
    State ql, qr, fl, fr;
    to_conserved(wl, ql);
    to_conserved(wr, qr);
    flux(wl, ql, fl);
    flux(wr, qr, fr);
    double sl = fmin(0, fmin(wl[1] - sound(wl), wr[1] - sound(wr)));
    double sr = fmax(0, fmax(wl[1] + sound(wl), wr[1] + sound(wr)));
    for (int k = 0; k < 3; k++)
        f[k] = (sr * fl[k] - sl * fr[k] + sl * sr * (qr[k] - ql[k])) / (sr - sl);
}

static void rates(int n, double dx, State *q, State *dq) {
    State w[n + 2 * NG], f[n + 1];
    for (int i = -NG; i < n + NG; i++) to_primitive(q[i < 0 ? 0 : i >= n ? n - 1 : i], w[i + NG]);
    for (int i = 0; i <= n; i++) {
        State wl, wr;
        int j = i + NG;
        for (int k = 0; k < 3; k++) {
            double jump = w[j][k] - w[j - 1][k];
            wl[k] = w[j - 1][k] + 0.5 * limit(w[j - 1][k] - w[j - 2][k], jump);
            wr[k] = w[j][k] - 0.5 * limit(jump, w[j + 1][k] - w[j][k]);
        }
        riemann(wl, wr, f[i]);
    }
    for (int i = 0; i < n; i++)
        for (int k = 0; k < 3; k++) dq[i][k] = -(f[i + 1][k] - f[i][k]) / dx;
}

static void dump(int frame, double t, int n, double dx, State *q) {
    char name[32];
    sprintf(name, "out%04d.dat", frame);
    FILE *out = fopen(name, "w");
    if (!out) exit(1);
    fprintf(out, "# time=%.5e\n# x rho u p\n", t);
    for (int i = 0; i < n; i++) {
        State w;
        to_primitive(q[i], w);
        fprintf(out, "%.5e %.5e %.5e %.5e\n", (i + 0.5) * dx, w[0], w[1], w[2]);
    }
    fclose(out);
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    int n = atoi(argv[1]), frame = 0;
    double dx = 1.0 / n, t = 0;
    const State left = {1, 0.4, 1}, right = {0.125, 0, 0.1};
    State q[n], stage[n], dq[n];
    for (int i = 0; i < n; i++) to_conserved((i + 0.5) * dx < 0.375 ? left : right, q[i]);
    dump(frame++, t, n, dx, q);
    while (t < T_END) {
        double fastest = 0;
        for (int i = 0; i < n; i++) {
            State w;
            to_primitive(q[i], w);
            fastest = fmax(fastest, fabs(w[1]) + sound(w));
        }
        double dt = CFL * dx / fastest;
        int last = t + dt >= T_END;
        if (last) dt = T_END - t;
        rates(n, dx, q, dq);
        for (int i = 0; i < n; i++)
            for (int k = 0; k < 3; k++) stage[i][k] = q[i][k] + dt * dq[i][k];
        rates(n, dx, stage, dq);
        for (int i = 0; i < n; i++)
            for (int k = 0; k < 3; k++) q[i][k] = 0.5 * (q[i][k] + stage[i][k] + dt * dq[i][k]);
        t = last ? T_END : t + dt;
        if (last || t >= frame * T_END / FRAMES) dump(frame++, t, n, dx, q);
    }
    return 0;
}
