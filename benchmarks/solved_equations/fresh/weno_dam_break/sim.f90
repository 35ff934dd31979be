! A dam breaks in a rough channel with a sill: shallow water in SI units.
! Finite-difference WENO5 with Lax-Friedrichs splitting, and SSP-RK3. Usage: sim N
program dam_break
  implicit none
  integer, parameter :: dp = kind(1d0), outputs = 30
  real(dp), parameter :: g = 9.81_dp, manning = 0.035_dp
  real(dp), parameter :: length = 1000, t_end = 45, cfl = 0.6_dp
  real(dp), allocatable :: x(:), bed(:), bed_slope(:), s(:, :), s1(:, :), s2(:, :)
  real(dp) :: dx, dt, t, t_next
  integer :: n, i, frame, out
  character(32) :: arg

  call get_command_argument(1, arg)
  read (arg, *) n
  dx = length/n
  x = [((i - 0.5_dp)*dx, i=1, n)]
  bed = 0.8_dp*exp(-((x - 580)/60)**2)
  bed_slope = -2*(x - 580)/60**2*bed
  allocate (s(n, 2)) ! depth and discharge
  s(:, 1) = merge(6.0_dp, 2.0_dp, x < 450) - bed
  s(:, 2) = 0

  open (newunit=out, file='profiles.txt', status='replace')
  t = 0
  call write_profile()
  do frame = 1, outputs
    t_next = t_end*frame/outputs
    do while (t < t_next - 1e-10_dp)
      dt = min(cfl*dx/fastest(s), t_next - t)
      s1 = s + dt*rate(s)
      s2 = 0.75_dp*s + 0.25_dp*(s1 + dt*rate(s1))
      s = (s + 2*(s2 + dt*rate(s2)))/3
      t = t + dt
    end do
    call write_profile()
  end do
  close (out)

contains

  pure real(dp) function fastest(w)
    real(dp), intent(in) :: w(:, :)
    fastest = maxval(abs(w(:, 2)/w(:, 1)) + sqrt(g*w(:, 1)))
  end function

  ! The value at the face between c and d, biased towards a.
  elemental real(dp) function weno(a, b, c, d, e)
    real(dp), intent(in) :: a, b, c, d, e
    real(dp), parameter :: eps = 1e-6_dp
    real(dp) :: smooth(3), weight(3)
    smooth(1) = 13*(a - 2*b + c)**2/12 + (a - 4*b + 3*c)**2/4
    smooth(2) = 13*(b - 2*c + d)**2/12 + (b - d)**2/4
    smooth(3) = 13*(c - 2*d + e)**2/12 + (3*c - 4*d + e)**2/4
    weight = [0.1_dp, 0.6_dp, 0.3_dp]/(eps + smooth)**2
    weno = sum(weight*[2*a - 7*b + 11*c, -b + 5*c + 2*d, 2*c + 5*d - e])/(6*sum(weight))
  end function

  function rate(w) result(r)
    real(dp), intent(in) :: w(n, 2)
    real(dp) :: r(n, 2), wide(-2:n + 3, 2), f(-2:n + 3, 2), fp(-2:n + 3), fm(-2:n + 3)
    real(dp) :: face(0:n), friction(n), alpha
    integer :: j, k
    do j = -2, n + 3 ! open ends
      wide(j, :) = w(min(max(j, 1), n), :)
    end do
    f(:, 1) = wide(:, 2)
    f(:, 2) = wide(:, 2)**2/wide(:, 1) + 0.5_dp*g*wide(:, 1)**2
    alpha = fastest(w)
    do k = 1, 2
      fp = (f(:, k) + alpha*wide(:, k))/2
      fm = (f(:, k) - alpha*wide(:, k))/2
      face = weno(fp(-2:n - 2), fp(-1:n - 1), fp(0:n), fp(1:n + 1), fp(2:n + 2)) &
             + weno(fm(3:n + 3), fm(2:n + 2), fm(1:n + 1), fm(0:n), fm(-1:n - 1))
      r(:, k) = -(face(1:n) - face(0:n - 1))/dx
    end do
    friction = g*manning**2*w(:, 2)*abs(w(:, 2))/w(:, 1)**(7.0_dp/3)
    r(:, 2) = r(:, 2) - g*w(:, 1)*bed_slope - friction
  end function

  subroutine write_profile()
    integer :: j
    write (out, '(a, es16.9)') '# t = ', t
    write (out, '(a)') '# x h q'
    write (out, '(3es18.9e3)') (x(j), s(j, :), j=1, n)
    write (out, '(a)') ''
  end subroutine

end program
