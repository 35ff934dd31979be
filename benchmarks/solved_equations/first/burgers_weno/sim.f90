! A forced, damped Burgers equation on a ring: WENO5 finite differences and SSP-RK3.
! The wave breaks at about t = 0.25.
program burgers
  implicit none
  integer, parameter :: dp = kind(1.0d0), frames = 36
  real(dp), parameter :: pi = acos(-1.0_dp), t_end = 0.72_dp, cfl = 0.5_dp
  real(dp), parameter :: drift = 0.3_dp, damping = 0.6_dp, push = 0.8_dp, omega = 5.0_dp
  real(dp), allocatable :: x(:), u(:), u1(:), u2(:)
  real(dp) :: dx, dt, t, t_out
  integer :: n, i, frame, out
  character(32) :: arg

  call get_command_argument(1, arg)
  read (arg, *) n
  dx = 2.0_dp/n
  x = [((i - 1)*dx, i=1, n)]
  u = 0.2_dp + sin(pi*x) + 0.25_dp*cos(2*pi*x)
  t = 0
  open (newunit=out, file='burgers.txt', status='replace')
  call dump()
  do frame = 1, frames
    t_out = frame*t_end/frames
    do while (t < t_out - 1e-13_dp)
      dt = min(cfl*dx/(maxval(abs(u)) + drift), t_out - t)
      u1 = u + dt*rate(u, t)
      u2 = 0.75_dp*u + 0.25_dp*(u1 + dt*rate(u1, t + dt))
      u = (u + 2*(u2 + dt*rate(u2, t + dt/2)))/3
      t = t + dt
    end do
    call dump()
  end do
  close (out)

contains

  subroutine dump()
    integer :: j
    write (out, '(a, f12.9)') '# t = ', t
    write (out, '(a)') '# x u'
    write (out, '(f12.9, es18.9)') (x(j), u(j), j=1, n)
    write (out, '(a)') ''
  end subroutine

  pure real(dp) function weno(a, b, c, d, e)
    real(dp), intent(in) :: a, b, c, d, e
    real(dp) :: beta(3), w(3)
    beta(1) = 13*(a - 2*b + c)**2/12 + (a - 4*b + 3*c)**2/4
    beta(2) = 13*(b - 2*c + d)**2/12 + (b - d)**2/4
    beta(3) = 13*(c - 2*d + e)**2/12 + (3*c - 4*d + e)**2/4
    w = [0.1_dp, 0.6_dp, 0.3_dp]/(1e-6_dp + beta)**2
    weno = sum(w*[2*a - 7*b + 11*c, -b + 5*c + 2*d, 2*c + 5*d - e])/(6*sum(w))
  end function

  function rate(q, time) result(dq)
    real(dp), intent(in) :: q(n), time
    real(dp) :: dq(n), v(-2:n + 3), f(-2:n + 3), fp(-2:n + 3), fm(-2:n + 3), face(0:n), alpha
    integer :: j
    v = [q(n - 2:n), q, q(1:3)]
    f = v**2/2 + drift*v
    alpha = maxval(abs(q)) + drift
    fp = (f + alpha*v)/2
    fm = (f - alpha*v)/2
    do j = 0, n
      face(j) = weno(fp(j - 2), fp(j - 1), fp(j), fp(j + 1), fp(j + 2)) &
                + weno(fm(j + 3), fm(j + 2), fm(j + 1), fm(j), fm(j - 1))
    end do
    dq = -(face(1:n) - face(0:n - 1))/dx - damping*q + push*sin(pi*x - omega*time)
  end function
end program
