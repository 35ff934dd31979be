! A sound pulse in a wind, in absorbing air whose sound speed varies with height. SI units.
! Fourth-order central differences in a periodic box, and Runge-Kutta in four stages.
! Writes binary legacy VTK. Usage: sim N
program acoustics
  implicit none
  integer, parameter :: dp = kind(1d0), frames = 24
  real(dp), parameter :: pi = acos(-1.0_dp), box(3) = [3.0_dp, 2.5_dp, 2.0_dp]
  real(dp), parameter :: rho0 = 1.2_dp, c0 = 340, wind = 60, absorption = 150
  real(dp), parameter :: t_end = 3.6e-3_dp
  character, parameter :: names(4) = ['p', 'u', 'v', 'w'], lf = achar(10)
  real(dp), allocatable :: s(:, :, :, :), trial(:, :, :, :), r(:, :, :, :), stiffness(:)
  integer, allocatable :: wrap(:)
  real(dp) :: h(3), per_h(3), phase(3), dt
  integer :: n, i, j, k, frame, step, steps, stage
  character(32) :: arg

  call get_command_argument(1, arg)
  read (arg, *) n
  h = box/n
  per_h = 1/h
  allocate (s(4, n, n, n), r(4, n, n, n), stiffness(n), wrap(-1:n + 2))
  wrap(:) = [(modulo(i - 1, n) + 1, i=-1, n + 2)]
  do k = 1, n
    stiffness(k) = rho0*(c0*(1 + 0.12_dp*sin(2*pi*(k - 1)/n)))**2
    do j = 1, n
      do i = 1, n
        phase = 2*pi*([i, j, k] - 1)/n
        s(1, i, j, k) = 50*exp(sum(cos(phase - [2.5_dp, 3.0_dp, 3.6_dp]) - 1))
        s(2, i, j, k) = 0.01_dp*sin(phase(1) + phase(2))
        s(3, i, j, k) = 0.008_dp*cos(phase(3) - phase(1))
        s(4, i, j, k) = 0.006_dp*sin(phase(1))*cos(phase(2))
      end do
    end do
  end do

  steps = (n + 11)/12
  dt = t_end/frames/steps
  call write_vtk(0)
  do frame = 1, frames
    do step = 1, steps
      trial = s
      do stage = 4, 1, -1 ! fourth order, as the equations are linear
        call find_rate(trial)
        trial = s + dt/stage*r
      end do
      s = trial
    end do
    call write_vtk(frame)
  end do

contains

  elemental real(dp) function central(m2, m1, p1, p2)
    real(dp), intent(in) :: m2, m1, p1, p2
    central = (p1 - m1)*(2.0_dp/3) - (p2 - m2)*(1.0_dp/12)
  end function

  subroutine find_rate(a)
    real(dp), intent(in) :: a(4, n, n, n)
    real(dp) :: ddx(4), ddy(4), ddz(4), expansion
    integer :: i, j, k
    do k = 1, n
      do j = 1, n
        do i = 1, n
          ddx = per_h(1)*central(a(:, wrap(i - 2), j, k), a(:, wrap(i - 1), j, k), &
                                 a(:, wrap(i + 1), j, k), a(:, wrap(i + 2), j, k))
          ddy = per_h(2)*central(a(:, i, wrap(j - 2), k), a(:, i, wrap(j - 1), k), &
                                 a(:, i, wrap(j + 1), k), a(:, i, wrap(j + 2), k))
          ddz = per_h(3)*central(a(:, i, j, wrap(k - 2)), a(:, i, j, wrap(k - 1)), &
                                 a(:, i, j, wrap(k + 1)), a(:, i, j, wrap(k + 2)))
          expansion = ddx(2) + ddy(3) + ddz(4)
          r(1, i, j, k) = -wind*ddx(1) - stiffness(k)*expansion - absorption*a(1, i, j, k)
          r(2, i, j, k) = -wind*ddx(2) - ddx(1)/rho0
          r(3, i, j, k) = -wind*ddx(3) - ddy(1)/rho0
          r(4, i, j, k) = -wind*ddx(4) - ddz(1)/rho0
        end do
      end do
    end do
  end subroutine

  subroutine write_vtk(number)
    integer, intent(in) :: number
    character(128) :: line
    integer :: out, field
    write (line, '(a, i3.3, a)') 'sound_', number, '.vtk'
    open (newunit=out, file=trim(line), access='stream', status='replace', convert='big_endian')
    write (line, '(a, es15.9)') 'sound at time=', t_end*number/frames
    write (out) '# vtk DataFile Version 3.0', lf, trim(line), lf, 'BINARY', lf
    write (line, '(a, 3(1x, i0))') 'DIMENSIONS', n, n, n
    write (out) 'DATASET STRUCTURED_POINTS', lf, trim(line), lf, 'ORIGIN 0 0 0', lf
    write (line, '(a, 3es23.15)') 'SPACING', h
    write (out) trim(line), lf
    write (line, '(a, i0)') 'POINT_DATA ', n**3
    write (out) trim(line), lf
    do field = 1, 4
      write (out) 'SCALARS ', names(field), ' float 1', lf, 'LOOKUP_TABLE default', lf
      write (out) real(s(field, :, :, :)), lf
    end do
    close (out)
  end subroutine

end program
