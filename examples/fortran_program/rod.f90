! Steady heat in a rod that cools to its surroundings, k u'' - c u + q = 0: rod CELLS
program rod
  use mms  ! from: physverify source verify_rod.yaml --language fortran
  implicit none
  double precision, parameter :: k = 0.7d0, c = 2.0d0
  double precision, allocatable :: x(:), u(:), diagonal(:)
  double precision :: h, side
  character(20) :: argument
  integer :: n, i

  call get_command_argument(1, argument)
  read (argument, *) n
  allocate (x(0:n), u(0:n), diagonal(0:n))
  h = 1d0 / n
  x = [(i * h, i = 0, n)]
  side = k / h**2
  diagonal = 2 * side + c
  u = mms_source(x)
  u(0) = mms_boundary(x(0))
  u(n) = mms_boundary(x(n))

  u(1) = u(1) + side * u(0)
  do i = 2, n - 1
    diagonal(i) = diagonal(i) - side**2 / diagonal(i - 1)
    u(i) = u(i) + side * u(i - 1) / diagonal(i - 1)
  end do
  do i = n - 1, 1, -1
    u(i) = (u(i) + side * u(i + 1)) / diagonal(i)
  end do

  print '(2A24)', 'x', 'u'
  print '(2ES24.15)', (x(i), u(i), i = 0, n)
end program
