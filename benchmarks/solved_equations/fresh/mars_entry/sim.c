/* A lifting capsule enters the atmosphere of Mars: planar flight over a sphere, in SI units and
 * radians. Classical Runge-Kutta. Prints a table. Usage: sim STEPS, a multiple of 48 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define MU 4.2828e13
#define RADIUS 3.3895e6
#define SURFACE_DENSITY 0.02
#define SCALE_HEIGHT 11100.0
#define BALLISTIC 120.0
#define LIFT_TO_DRAG 0.24
#define T_END 168.0
#define ROWS 48

enum { SPEED, ANGLE, ALTITUDE, DOWNRANGE, NVAR };

static void rate(const double *s, double *d)
{
    double v = s[SPEED], angle = s[ANGLE], r = RADIUS + s[ALTITUDE];
    double g = MU / (r * r);
    double density = SURFACE_DENSITY * exp(-s[ALTITUDE] / SCALE_HEIGHT);
    double drag = density * v * v / (2 * BALLISTIC);
    d[SPEED] = -drag - g * sin(angle);
    d[ANGLE] = LIFT_TO_DRAG * drag / v + (v / r - g / v) * cos(angle);
    d[ALTITUDE] = v * sin(angle);
    d[DOWNRANGE] = RADIUS / r * v * cos(angle);
}

static void advance(double *s, double dt)
{
    static const double reach[4] = {0, 0.5, 0.5, 1};
    static const double share[4] = {1. / 6, 1. / 3, 1. / 3, 1. / 6};
    double slope[NVAR] = {0}, total[NVAR] = {0}, trial[NVAR];
    for (int stage = 0; stage < 4; stage++) {
        for (int k = 0; k < NVAR; k++)
            trial[k] = s[k] + reach[stage] * dt * slope[k];
        rate(trial, slope);
        for (int k = 0; k < NVAR; k++)
            total[k] += share[stage] * slope[k];
    }
    for (int k = 0; k < NVAR; k++)
        s[k] += dt * total[k];
}

int main(int argc, char **argv)
{
    int steps = argc == 2 ? atoi(argv[1]) : 0;
    if (steps < ROWS || steps % ROWS) {
        fprintf(stderr, "usage: sim STEPS, a multiple of %d\n", ROWS);
        return 2;
    }
    double s[NVAR] = {5800, -0.25, 1.0e5, 0}, dt = T_END / steps;
    printf("# time speed angle altitude downrange\n");
    for (int step = 0; step <= steps; step++) {
        if (step % (steps / ROWS) == 0) {
            printf("%10.4f", step * dt);
            for (int k = 0; k < NVAR; k++)
                printf(" %18.10e", s[k]);
            printf("\n");
        }
        advance(s, dt);
    }
    return 0;
}
