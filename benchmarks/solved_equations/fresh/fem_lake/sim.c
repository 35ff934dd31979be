/* A pollutant in a lake with a curved shore: carried by a gyre, mixed, decaying, and fed by an
 * outfall. SI units. Linear triangles with lumped mass, no diffusive flux through the shore, and
 * Heun's method. Writes legacy VTK. Usage: sim RINGS */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define RADIUS 1000.0
#define MIXING 4.0
#define GYRE 1.5e-4
#define DECAY 6.0e-5
#define OUTFALL 6.0e-7
#define T_END 7200.0
#define FRAMES 24

static int rings, nodes, cells;
static double *x, *y, *mass, *source;
static int (*corner)[3];
static double (*matrix)[3][3];

static double noise(void)
{
    static unsigned state = 2718;
    state = state * 1664525u + 1013904223u;
    return state / 4294967296.0 - 0.5;
}

static int node(int ring, int k) { return ring ? 1 + 3 * ring * (ring - 1) + k % (6 * ring) : 0; }

static void add_cell(int a, int b, int c)
{
    corner[cells][0] = a;
    corner[cells][1] = b;
    corner[cells++][2] = c;
}

/* Ring r of a disc has 6r nodes. They are shaken, and the disc is bent to the lake's shape. */
static void make_mesh(void)
{
    const double shake = 0.25;
    for (int r = 1; r <= rings; r++) {
        for (int k = 0; k < 6 * r; k++) {
            double s = (r + (r < rings ? shake * noise() : 0)) / rings;
            double angle = 2 * M_PI * (k + shake * noise()) / (6 * r);
            double a = s * cos(angle), b = s * sin(angle);
            x[node(r, k)] = RADIUS * 1.2 * a;
            y[node(r, k)] = RADIUS * (0.9 * b + 0.2 * a * a);
        }
        for (int side = 0; side < 6; side++)
            for (int k = 0; k < r; k++) {
                int outer = side * r + k, inner = side * (r - 1) + k;
                add_cell(node(r, outer), node(r, outer + 1), node(r - 1, inner));
                if (k < r - 1)
                    add_cell(node(r - 1, inner), node(r, outer + 1), node(r - 1, inner + 1));
            }
    }
}

static void assemble(void)
{
    for (int e = 0; e < cells; e++) {
        const int *c = corner[e];
        double area = 0.5 * ((x[c[1]] - x[c[0]]) * (y[c[2]] - y[c[0]]) -
                             (x[c[2]] - x[c[0]]) * (y[c[1]] - y[c[0]]));
        double gx[3], gy[3], xm = 0, ym = 0;
        for (int i = 0; i < 3; i++) {
            gx[i] = (y[c[(i + 1) % 3]] - y[c[(i + 2) % 3]]) / (2 * area);
            gy[i] = (x[c[(i + 2) % 3]] - x[c[(i + 1) % 3]]) / (2 * area);
            xm += x[c[i]] / 3;
            ym += y[c[i]] / 3;
        }
        for (int i = 0; i < 3; i++) {
            /* The current is linear, so its value here gives the exact integral. */
            double xq = (3 * xm + x[c[i]]) / 4, yq = (3 * ym + y[c[i]]) / 4;
            double u = -GYRE * yq, v = GYRE * xq;
            mass[c[i]] += area / 3;
            for (int j = 0; j < 3; j++) {
                double mixing = MIXING * (gx[i] * gx[j] + gy[i] * gy[j]);
                matrix[e][i][j] = -area * (mixing + (u * gx[j] + v * gy[j]) / 3);
            }
        }
    }
}

static double patch(int i, double x0, double y0, double width)
{
    return exp(-(pow(x[i] - x0, 2) + pow(y[i] - y0, 2)) / (width * width));
}

static void find_rate(const double *conc, double *rate)
{
    for (int i = 0; i < nodes; i++)
        rate[i] = 0;
    for (int e = 0; e < cells; e++) {
        const int *c = corner[e];
        for (int i = 0; i < 3; i++) {
            const double *row = matrix[e][i];
            rate[c[i]] += row[0] * conc[c[0]] + row[1] * conc[c[1]] + row[2] * conc[c[2]];
        }
    }
    for (int i = 0; i < nodes; i++)
        rate[i] = rate[i] / mass[i] - DECAY * conc[i] + source[i];
}

static void write_vtk(int frame, const double *conc)
{
    char name[32];
    snprintf(name, sizeof name, "lake_%03d.vtk", frame);
    FILE *out = fopen(name, "w");
    if (!out) {
        perror(name);
        exit(1);
    }
    fprintf(out, "# vtk DataFile Version 3.0\nlake\nASCII\nDATASET UNSTRUCTURED_GRID\n");
    fprintf(out, "FIELD FieldData 1\nTIME 1 1 double\n%.10g\n", frame * T_END / FRAMES);
    fprintf(out, "POINTS %d double\n", nodes);
    for (int i = 0; i < nodes; i++)
        fprintf(out, "%.9g %.9g 0\n", x[i], y[i]);
    fprintf(out, "CELLS %d %d\n", cells, 4 * cells);
    for (int e = 0; e < cells; e++)
        fprintf(out, "3 %d %d %d\n", corner[e][0], corner[e][1], corner[e][2]);
    fprintf(out, "CELL_TYPES %d\n", cells);
    for (int e = 0; e < cells; e++)
        fputs("5\n", out);
    fprintf(out, "POINT_DATA %d\nSCALARS c double 1\nLOOKUP_TABLE default\n", nodes);
    for (int i = 0; i < nodes; i++)
        fprintf(out, "%.9e\n", conc[i]);
    fclose(out);
}

int main(int argc, char **argv)
{
    if (argc != 2 || (rings = atoi(argv[1])) < 2) {
        fprintf(stderr, "usage: sim RINGS\n");
        return 2;
    }
    nodes = 1 + 3 * rings * (rings + 1);
    x = calloc(7 * (size_t)nodes, sizeof *x);
    y = x + nodes;
    mass = y + nodes;
    source = mass + nodes;
    double *conc = source + nodes, *trial = conc + nodes, *rate = trial + nodes;
    corner = malloc(6 * (size_t)rings * rings * sizeof *corner);
    matrix = malloc(6 * (size_t)rings * rings * sizeof *matrix);
    make_mesh();
    assemble();
    for (int i = 0; i < nodes; i++) {
        conc[i] = 5e-3 * patch(i, 450, -50, 300) + 2e-3 * patch(i, -150, -350, 250);
        source[i] = OUTFALL * patch(i, -400, 300, 250);
    }

    double h = RADIUS / rings;
    int steps = (int)ceil(T_END / FRAMES / (0.1 * h * h / MIXING));
    double dt = T_END / FRAMES / steps;
    write_vtk(0, conc);
    for (int frame = 1; frame <= FRAMES; frame++) {
        for (int step = 0; step < steps; step++) {
            find_rate(conc, rate);
            for (int i = 0; i < nodes; i++)
                trial[i] = conc[i] + dt * rate[i];
            find_rate(trial, rate);
            for (int i = 0; i < nodes; i++)
                conc[i] = 0.5 * (conc[i] + trial[i] + dt * rate[i]);
        }
        write_vtk(frame, conc);
    }
    return 0;
}
