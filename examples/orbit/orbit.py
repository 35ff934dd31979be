"""A satellite in an eccentric orbit, by leapfrog. It writes orbit.dat, as a larger code would."""

import math

G = 6.6743e-11  # m^3 / (kg s^2)
EARTH_MASS = 5.9722e24  # kg


def period(a, m_1, m_2):
    return 2 * math.pi * math.sqrt(a**3 / (G * (m_1 + m_2)))


def acceleration(x, y):
    pull = -G * EARTH_MASS / math.hypot(x, y) ** 3
    return pull * x, pull * y


def main(steps=6000, dt=2.0):
    x, y, vx, vy = 7.0e6, 0.0, 0.0, 8.5e3
    with open("orbit.dat", "w") as out:
        print("# t x y vx vy", file=out)
        for step in range(steps + 1):
            if step % 50 == 0:
                print(step * dt, x, y, vx, vy, file=out)
            ax, ay = acceleration(x, y)
            vx, vy = vx + ax * dt / 2, vy + ay * dt / 2
            x, y = x + vx * dt, y + vy * dt
            ax, ay = acceleration(x, y)
            vx, vy = vx + ax * dt / 2, vy + ay * dt / 2


if __name__ == "__main__":
    main()
