/* A damped pendulum by the classical Runge-Kutta method: pendulum STEPS T_END ANGLE RATE */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const double GRAVITY = 9.81, LENGTH = 2.0, DAMPING = 0.3;

static double acceleration(double angle, double rate)
{
    return -GRAVITY / LENGTH * sin(angle) - DAMPING * rate;
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    int steps = atoi(argv[1]);
    double h = atof(argv[2]) / steps, angle = atof(argv[3]), rate = atof(argv[4]);
    for (int step = 0; step < steps; step++) {
        double v1 = rate, a1 = acceleration(angle, v1);
        double v2 = rate + h / 2 * a1, a2 = acceleration(angle + h / 2 * v1, v2);
        double v3 = rate + h / 2 * a2, a3 = acceleration(angle + h / 2 * v2, v3);
        double v4 = rate + h * a3, a4 = acceleration(angle + h * v3, v4);
        angle += h / 6 * (v1 + 2 * v2 + 2 * v3 + v4);
        rate += h / 6 * (a1 + 2 * a2 + 2 * a3 + a4);
    }
    printf("angle = %.17g\nrate = %.17g\n", angle, rate);
    return 0;
}
