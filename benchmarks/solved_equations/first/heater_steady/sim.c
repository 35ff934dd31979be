/* The steady state of a resistive film heater: potential and temperature by nonlinear SOR.
 * The conductivity falls with temperature, current leaks to the grounded substrate, and the
 * substrate cools the film. Both fields are given on the whole edge. SI units. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define LX 0.02
#define LY 0.015
#define SIGMA0 400.0
#define ALPHA 4.0e-3
#define LEAK 3.0e6
#define KAPPA 12.0
#define COOLING 4.0e5
#define AMBIENT 300.0
#define TOLERANCE 1e-11

static double conductivity(double temperature) {
    return SIGMA0 / (1 + ALPHA * (temperature - AMBIENT));
}

static void array(FILE *out, const char *name, int count, const double *values) {
    fprintf(out, "<DataArray type=\"Float64\" Name=\"%s\" format=\"ascii\">\n", name);
    for (int i = 0; i < count; i++) fprintf(out, "%.12g\n", values[i]);
    fprintf(out, "</DataArray>\n");
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    int nx = atoi(argv[1]), ny = nx, row = nx + 1, count = row * (ny + 1);
    double dx = LX / nx, dy = LY / ny, x[nx + 1], y[ny + 1], z = 0;
    double *V = malloc(count * sizeof *V), *T = malloc(count * sizeof *T);
    double *s = malloc(count * sizeof *s), relax = 2 / (1 + 5.0 / nx), change = 1;
    for (int j = 0; j <= ny; j++)
        for (int i = 0; i <= nx; i++) {
            int c = j * row + i;
            x[i] = i * dx;
            y[j] = j * dy;
            V[c] = 4 + 3.5 * cos(2.6 * x[i] / LX) * (1 + 0.5 * sin(3.5 * y[j] / LY));
            T[c] = AMBIENT + 20 + 40 * x[i] / LX * y[j] / LY;
            s[c] = conductivity(T[c]);
        }
    for (int sweep = 0; change > TOLERANCE; sweep++) {
        if (sweep == 20000) return 3;
        change = 0;
        for (int colour = 0; colour < 2; colour++)
            for (int j = 1; j < ny; j++)
                for (int i = 1 + (j + colour) % 2; i < nx; i += 2) {
                    int c = j * row + i, e = c + 1, w = c - 1, n = c + row, b = c - row;
                    double ax = 0.5 / (dx * dx), ay = 0.5 / (dy * dy);
                    double se = ax * (s[c] + s[e]), sw = ax * (s[c] + s[w]);
                    double sn = ay * (s[c] + s[n]), sb = ay * (s[c] + s[b]);
                    double inflow = se * V[e] + sw * V[w] + sn * V[n] + sb * V[b];
                    double dV = inflow / (se + sw + sn + sb + LEAK) - V[c];
                    double ex = (V[e] - V[w]) / (2 * dx), ey = (V[n] - V[b]) / (2 * dy);
                    double joule = s[c] * (ex * ex + ey * ey);
                    double kx = KAPPA / (dx * dx), ky = KAPPA / (dy * dy);
                    double gain = kx * (T[e] + T[w]) + ky * (T[n] + T[b]) + joule + COOLING * AMBIENT;
                    double dT = gain / (2 * kx + 2 * ky + COOLING) - T[c];
                    V[c] += relax * dV;
                    T[c] += relax * dT;
                    s[c] = conductivity(T[c]);
                    change = fmax(change, fabs(dV) + fabs(dT) / AMBIENT);
                }
    }
    FILE *out = fopen("heater.vtr", "w");
    if (!out) return 1;
    fprintf(out, "<?xml version=\"1.0\"?>\n<VTKFile type=\"RectilinearGrid\" version=\"0.1\">\n");
    fprintf(out, "<RectilinearGrid WholeExtent=\"0 %d 0 %d 0 0\">\n", nx, ny);
    fprintf(out, "<Piece Extent=\"0 %d 0 %d 0 0\">\n<PointData>\n", nx, ny);
    array(out, "V", count, V);
    array(out, "T", count, T);
    fprintf(out, "</PointData>\n<Coordinates>\n");
    array(out, "x", nx + 1, x);
    array(out, "y", ny + 1, y);
    array(out, "z", 1, &z);
    fprintf(out, "</Coordinates>\n</Piece>\n</RectilinearGrid>\n</VTKFile>\n");
    return fclose(out) != 0;
}
