/* Water in a periodic cell, stirred from rest by a body force against a linear drag. SI units.
 * D2Q9 BGK with the incompressible equilibrium and Guo's forcing. A run takes N^2 steps, so the
 * relaxation time is fixed and the Mach number falls as 1/N. Writes .vti files and their list.
 * Usage: sim N, with N a multiple of 8 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SIDE 0.01
#define DENSITY 1000.0
#define VISCOSITY 1.0e-6
#define DRAG 0.3
#define STIRRING 4.0e-3
#define RAMP 0.8
#define T_END 3.0
#define FRAMES 32

static const int cx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
static const int cy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const double weight[9] = {4. / 9,  1. / 9,  1. / 9,  1. / 9, 1. / 9,
                                 1. / 36, 1. / 36, 1. / 36, 1. / 36};

typedef struct {
    double rho, u, v, fx, fy; /* in lattice units */
} Moments;

static int n;
static double dx, dt, *push_x, *push_y;
static double (*f)[9], (*next)[9];
static Moments *moments;

static void find_moments(double t)
{
    double force = STIRRING * (1 - exp(-pow(t / RAMP, 2))) * dt * dt / dx;
    double drag_x = DRAG * dt, drag_y = DRAG * dt;
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++) {
            const double *g = f[j * n + i];
            Moments *m = &moments[j * n + i];
            double fx = force * push_x[j], fy = force * push_y[i];
            m->rho = g[0] + g[1] + g[2] + g[3] + g[4] + g[5] + g[6] + g[7] + g[8];
            m->u = (g[1] - g[3] + g[5] - g[6] - g[7] + g[8] + fx / 2) / (1 + drag_x / 2);
            m->v = (g[2] - g[4] + g[5] + g[6] - g[7] - g[8] + fy / 2) / (1 + drag_y / 2);
            m->fx = fx - drag_x * m->u;
            m->fy = fy - drag_y * m->v;
        }
}

static void collide_and_stream(double omega)
{
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++) {
            const int column[3] = {i ? i - 1 : n - 1, i, i < n - 1 ? i + 1 : 0};
            const int row[3] = {j ? j - 1 : n - 1, j, j < n - 1 ? j + 1 : 0};
            const Moments m = moments[j * n + i];
            const double *g = f[j * n + i];
            double pxx = m.u * m.u, pxy = m.u * m.v, pyy = m.v * m.v;
            double work = m.u * m.fx + m.v * m.fy;
#pragma GCC unroll 9
            for (int q = 0; q < 9; q++) {
                double cu = cx[q] * m.u + cy[q] * m.v, cf = cx[q] * m.fx + cy[q] * m.fy;
                double stress = (cx[q] * cx[q] - 1. / 3) * pxx + 2 * cx[q] * cy[q] * pxy +
                                (cy[q] * cy[q] - 1. / 3) * pyy;
                double equilibrium = weight[q] * (m.rho + 3 * cu + 4.5 * stress);
                double forcing = weight[q] * (3 * cf + 9 * cu * cf - 3 * work);
                next[row[1 + cy[q]] * n + column[1 + cx[q]]][q] =
                    g[q] + omega * (equilibrium - g[q]) + (1 - omega / 2) * forcing;
            }
        }
    double (*old)[9] = f;
    f = next;
    next = old;
}

static FILE *create(const char *name)
{
    FILE *out = fopen(name, "w");
    if (!out) {
        perror(name);
        exit(1);
    }
    return out;
}

static void write_vti(const char *name)
{
    static const char *fields[3] = {"u", "v", "p"};
    double speed = dx / dt;
    FILE *out = create(name);
    fprintf(out, "<?xml version=\"1.0\"?>\n<VTKFile type=\"ImageData\" version=\"0.1\">\n");
    fprintf(out, "<ImageData WholeExtent=\"0 %d 0 %d 0 0\" Origin=\"0 0 0\" ", n - 1, n - 1);
    fprintf(out, "Spacing=\"%.15g %.15g %.15g\">\n", dx, dx, dx);
    fprintf(out, "<Piece Extent=\"0 %d 0 %d 0 0\">\n<PointData>\n", n - 1, n - 1);
    for (int k = 0; k < 3; k++) {
        fprintf(out, "<DataArray type=\"Float64\" Name=\"%s\" format=\"ascii\">\n", fields[k]);
        for (const Moments *m = moments; m < moments + n * n; m++) {
            double pressure = DENSITY * speed * speed * (m->rho - 1) / 3;
            fprintf(out, "%.8e\n", k == 0 ? m->u * speed : k == 1 ? m->v * speed : pressure);
        }
        fprintf(out, "</DataArray>\n");
    }
    fprintf(out, "</PointData>\n</Piece>\n</ImageData>\n</VTKFile>\n");
    fclose(out);
}

int main(int argc, char **argv)
{
    if (argc != 2 || (n = atoi(argv[1])) < 8 || n % 8) {
        fprintf(stderr, "usage: sim N, with N a multiple of 8\n");
        return 2;
    }
    int steps = n * n;
    dx = SIDE / n;
    dt = T_END / steps;
    double omega = 1 / (0.5 + 3 * VISCOSITY * dt / (dx * dx));
    f = malloc((size_t)n * n * sizeof *f);
    next = malloc((size_t)n * n * sizeof *next);
    moments = malloc((size_t)n * n * sizeof *moments);
    push_x = malloc(n * sizeof *push_x);
    push_y = malloc(n * sizeof *push_y);
    for (int i = 0; i < n; i++) {
        double phase = 2 * M_PI * i / n;
        push_x[i] = sin(phase);
        push_y[i] = 0.6 * cos(2 * phase) + 0.4 * sin(phase);
    }
    for (int c = 0; c < n * n; c++)
        for (int q = 0; q < 9; q++)
            f[c][q] = weight[q];

    FILE *list = create("flow.pvd");
    fprintf(list, "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"0.1\">\n");
    fprintf(list, "<Collection>\n");
    for (int step = 0; step <= steps; step++) {
        find_moments(step * dt);
        if (step % (steps / FRAMES) == 0) {
            char name[32];
            snprintf(name, sizeof name, "flow_%06d.vti", step);
            write_vti(name);
            fprintf(list, "<DataSet timestep=\"%.12g\" file=\"%s\"/>\n", step * dt, name);
        }
        collide_and_stream(omega);
    }
    fprintf(list, "</Collection>\n</VTKFile>\n");
    fclose(list);
    return 0;
}
