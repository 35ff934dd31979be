/* A golf ball with drag, lift from backspin and a headwind that grows with height.
 * Kutta's third-order method, with n steps. SI units. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define GRAVITY 9.81
#define MASS 0.0459
#define RADIUS 0.02135
#define AIR 1.2
#define CD 0.25
#define LIFT 1.6
#define SPIN_DECAY 1.0e-3
#define HEADWIND 4.0
#define T_END 6.0
#define REPORTS 40

enum { RANGE, HEIGHT, VX, VZ, SPIN, SIZE };

static void rates(const double *s, double *ds) {
    double k = 0.5 * AIR * M_PI * RADIUS * RADIUS / MASS;
    double ax = s[VX] + HEADWIND * (1 + s[HEIGHT] / 30), az = s[VZ];
    double speed = sqrt(ax * ax + az * az), magnus = k * LIFT * RADIUS * s[SPIN];
    ds[RANGE] = s[VX];
    ds[HEIGHT] = s[VZ];
    ds[VX] = -k * CD * speed * ax - magnus * az;
    ds[VZ] = -k * CD * speed * az + magnus * ax - GRAVITY;
    ds[SPIN] = -SPIN_DECAY * speed * s[SPIN];
}

static void advance(double *s, double dt) {
    double a[SIZE], b[SIZE], c[SIZE], stage[SIZE];
    rates(s, a);
    for (int i = 0; i < SIZE; i++) stage[i] = s[i] + dt / 2 * a[i];
    rates(stage, b);
    for (int i = 0; i < SIZE; i++) stage[i] = s[i] + dt * (2 * b[i] - a[i]);
    rates(stage, c);
    for (int i = 0; i < SIZE; i++) s[i] += dt * (a[i] + 4 * b[i] + c[i]) / 6;
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    int n = atoi(argv[1]), every = n > REPORTS ? n / REPORTS : 1;
    double s[SIZE] = {0, 0, 66, 17, 300}, dt = T_END / n;
    printf("Flight of a ball of %g kg, in %d steps\n", MASS, n);
    for (int step = 0; step <= n; step++) {
        if (step) advance(s, dt);
        if (step % every && step < n) continue;
        printf("[%5d] t=%.6f ", step, step * dt);
        printf("pos=(%.9g, %.9g) vel=(%.9g, %.9g) spin=%.9g\n", s[0], s[1], s[2], s[3], s[4]);
    }
    printf("Done\n");
    return 0;
}
