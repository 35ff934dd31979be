/* A stirred layer with bottom drag in a periodic square: D2Q9, BGK and Guo's forcing.
 * The time step goes as dx^2, so the limit is incompressible flow. The fluid starts at rest
 * and the stirring rises smoothly, which keeps sound waves out. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define NU 0.012
#define DRAG 0.5
#define STIR 3.0
#define RISE 0.25
#define T_END 1.0
#define FRAMES 30

static const int CX[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
static const int CY[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const double W[9] = {4. / 9, 1. / 9, 1. / 9, 1. / 9, 1. / 9, 1. / 36, 1. / 36, 1. / 36, 1. / 36};

static void dump(int frame, double t, int n, double (*state)[3]) {
    static const char *names[3] = {"u", "v", "p"};
    char name[32];
    sprintf(name, "flow_%03d.vtk", frame);
    FILE *out = fopen(name, "w");
    if (!out) exit(1);
    fprintf(out, "# vtk DataFile Version 3.0\nflow time=%.12g\nASCII\nDATASET STRUCTURED_POINTS\n", t);
    fprintf(out, "DIMENSIONS %d %d 1\nORIGIN 0 0 0\n", n, n);
    fprintf(out, "SPACING %.15g %.15g 1\nPOINT_DATA %d\n", 1.0 / n, 1.0 / n, n * n);
    for (int k = 0; k < 3; k++) {
        fprintf(out, "SCALARS %s double 1\nLOOKUP_TABLE default\n", names[k]);
        for (int c = 0; c < n * n; c++) fprintf(out, "%.8g\n", state[c][k]);
    }
    fclose(out);
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    int n = atoi(argv[1]), frame = 0;
    int per_frame = (int)ceil(T_END / FRAMES * n * n / 2.0);
    double dx = 1.0 / n, dt = T_END / FRAMES / per_frame, speed = dx / dt;
    double omega = 1 / (0.5 + 3 * NU * dt / (dx * dx));
    double drag_x = DRAG * dt, drag_y = DRAG * dt;
    double(*f)[9] = malloc(n * n * sizeof *f), (*next)[9] = malloc(n * n * sizeof *f);
    double(*state)[3] = malloc(n * n * sizeof *state), along_x[n], along_y[n];
    for (int c = 0; c < n * n; c++)
        for (int k = 0; k < 9; k++) f[c][k] = W[k];
    for (int i = 0; i < n; i++) {
        along_x[i] = STIR * sin(2 * M_PI * i * dx);
        along_y[i] = STIR * cos(4 * M_PI * i * dx);
    }
    for (int step = 0; step <= FRAMES * per_frame; step++) {
        double t = step * dt, ramp = (1 - exp(-t * t / (RISE * RISE))) * dt / speed;
        for (int j = 0; j < n; j++) {
            int rows[3] = {(j + n - 1) % n * n, j * n, (j + 1) % n * n};
            for (int i = 0; i < n; i++) {
                int columns[3] = {i ? i - 1 : n - 1, i, i < n - 1 ? i + 1 : 0}, c = j * n + i;
                double rho = 0, jx = 0, jy = 0;
#pragma GCC unroll 9
                for (int k = 0; k < 9; k++) {
                    rho += f[c][k];
                    jx += CX[k] * f[c][k];
                    jy += CY[k] * f[c][k];
                }
                double ax = ramp * along_x[j], ay = ramp * along_y[i];
                double u = (jx / rho + ax / 2) / (1 + drag_x / 2);
                double v = (jy / rho + ay / 2) / (1 + drag_y / 2);
                ax -= drag_x * u;
                ay -= drag_y * v;
                state[c][0] = u * speed;
                state[c][1] = v * speed;
                state[c][2] = (rho - 1) * speed * speed * (1. / 3);
                double uu = u * u, uv = u * v, vv = v * v;
#pragma GCC unroll 9
                for (int k = 0; k < 9; k++) {
                    double cu = CX[k] * u + CY[k] * v, ca = CX[k] * ax + CY[k] * ay;
                    double square = CX[k] * CX[k] * uu + 2 * CX[k] * CY[k] * uv + CY[k] * CY[k] * vv;
                    double eq = W[k] * rho * (1 + 3 * cu + 4.5 * square - 1.5 * (uu + vv));
                    double force = W[k] * rho * (3 * (ca - u * ax - v * ay) + 9 * cu * ca);
                    next[rows[1 + CY[k]] + columns[1 + CX[k]]][k] =
                        f[c][k] + omega * (eq - f[c][k]) + (1 - omega / 2) * force;
                }
            }
        }
        if (step % per_frame == 0) dump(frame++, t, n, state);
        double(*swap)[9] = f;
        f = next;
        next = swap;
    }
    return 0;
}
