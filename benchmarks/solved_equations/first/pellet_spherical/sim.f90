! An exothermic first-order reaction in a spherical catalyst pellet, in SI units.
! Central differences at cell centres and the midpoint rule. Films limit the exchange at the surface.
program pellet
  implicit none
  integer, parameter :: dp = kind(1.0d0), frames = 30
  real(dp), parameter :: radius = 2.5e-3_dp, t_end = 1.5_dp
  real(dp), parameter :: diffusivity = 4e-7_dp, conductivity = 0.3_dp, capacity = 1.0e6_dp
  real(dp), parameter :: rate_ref = 0.6_dp, activation = 6000, temp_ref = 600, heat = 1.0e6_dp
  real(dp), parameter :: c_gas = 40, temp_gas = 600, film_c = 3e-4_dp, film_temp = 150
  real(dp), allocatable :: r(:), q(:, :)
  real(dp) :: dr, dt
  integer :: n, i, frame, steps
  character(32) :: arg

  call get_command_argument(1, arg)
  read (arg, *) n
  dr = radius/n
  r = [((i - 0.5_dp)*dr, i=1, n)]
  allocate (q(n, 2))
  ! Parabolas that meet the conditions at the surface, and a hot, spent core.
  q(:, 1) = c_gas - 8*(1 + 2*diffusivity/(film_c*radius) - (r/radius)**2) - 14*exp(-(r/8e-4_dp)**2)
  q(:, 2) = temp_gas - 6*(1 + 2*conductivity/(film_temp*radius) - (r/radius)**2) &
            + 45*exp(-(r/9e-4_dp)**2)
  steps = ceiling(t_end/frames/(0.2_dp*dr**2/diffusivity))
  dt = t_end/frames/steps
  print '(a)', '# t r c T'
  do frame = 0, frames
    do i = 1, merge(steps, 0, frame > 0)
      q = q + dt*rates(q + dt/2*rates(q))
    end do
    print '(4es17.9)', (frame*t_end/frames, r(i), q(i, :), i=1, n)
  end do

contains

  ! Mirrors the centre, and sets the outer ghost from -df/dr = biot (f - outside).
  pure function padded(f, biot, outside) result(g)
    real(dp), intent(in) :: f(n), biot, outside
    real(dp) :: g(0:n + 1)
    g = [f(1), f, ((1 - biot*dr/2)*f(n) + biot*dr*outside)/(1 + biot*dr/2)]
  end function

  pure function first(g)
    real(dp), intent(in) :: g(0:n + 1)
    real(dp) :: first(n)
    first = (g(2:n + 1) - g(0:n - 1))/(2*dr)
  end function

  pure function second(g)
    real(dp), intent(in) :: g(0:n + 1)
    real(dp) :: second(n)
    second = (g(2:n + 1) - 2*g(1:n) + g(0:n - 1))/dr**2
  end function

  pure function rates(s) result(ds)
    real(dp), intent(in) :: s(n, 2)
    real(dp) :: ds(n, 2), c(0:n + 1), temp(0:n + 1), reaction(n)
    c = padded(s(:, 1), film_c/diffusivity, c_gas)
    temp = padded(s(:, 2), film_temp/conductivity, temp_gas)
    reaction = rate_ref*exp(activation*(1/temp_ref - 1/s(:, 2)))*s(:, 1)
    ds(:, 1) = diffusivity*(second(c) + 2/r*first(c)) - reaction
    ds(:, 2) = (conductivity*(second(temp) + 2/r*first(temp)) + heat*reaction)/capacity
  end function
end program
