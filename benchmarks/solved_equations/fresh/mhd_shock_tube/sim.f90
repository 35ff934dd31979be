! A shock tube in ideal MHD whose transverse field turns across the diaphragm.
! MUSCL-Hancock with HLL fluxes. Writes one CSV table of all times. Usage: sim N
program shock_tube
  implicit none
  integer, parameter :: dp = kind(1d0), outputs = 25
  real(dp), parameter :: gam = 5.0_dp/3, bx = 0.75_dp
  real(dp), parameter :: t_end = 0.125_dp, cfl = 0.6_dp
  ! Primitive: rho, u, v, w, By, Bz, p. Conserved: rho, mx, my, mz, By, Bz, E.
  real(dp), parameter :: left(7) = [1.0_dp, 0.4_dp, -0.2_dp, 0.3_dp, 1.0_dp, 0.1_dp, 1.0_dp]
  real(dp), parameter :: right(7) = [0.3_dp, -0.2_dp, 0.2_dp, -0.1_dp, -0.3_dp, 0.8_dp, 0.3_dp]
  real(dp), allocatable :: x(:), q(:, :), prim(:, :), lo(:, :), hi(:, :), face(:, :)
  real(dp) :: dx, dt, t, t_next
  integer :: n, i, frame, out
  character(32) :: arg

  call get_command_argument(1, arg)
  read (arg, *) n
  dx = 1.0_dp/n
  x = [((i - 0.5_dp)*dx, i=1, n)]
  allocate (q(7, n), prim(7, -1:n + 2), lo(7, 0:n + 1), hi(7, 0:n + 1), face(7, 0:n))
  do i = 1, n
    q(:, i) = conserved(merge(left, right, x(i) < 0.5_dp))
  end do

  open (newunit=out, file='tube.csv', status='replace')
  write (out, '(a)') 't,x,rho,u,v,w,By,Bz,p'
  t = 0
  do frame = 0, outputs
    t_next = t_end*frame/outputs
    do while (t < t_next - 1e-13_dp)
      call advance()
    end do
    do i = 1, n
      write (out, '(es16.8e3, 8(",", es16.8e3))') t, x(i), primitive(q(:, i))
    end do
  end do
  close (out)

contains

  pure function conserved(s) result(c)
    real(dp), intent(in) :: s(7)
    real(dp) :: c(7)
    c(1:6) = [s(1), s(1)*s(2:4), s(5:6)]
    c(7) = s(7)/(gam - 1) + (s(1)*sum(s(2:4)**2) + bx**2 + sum(s(5:6)**2))/2
  end function

  pure function primitive(c) result(s)
    real(dp), intent(in) :: c(7)
    real(dp) :: s(7)
    s(1:6) = [c(1), c(2:4)/c(1), c(5:6)]
    s(7) = (gam - 1)*(c(7) - (sum(c(2:4)**2)/c(1) + bx**2 + sum(c(5:6)**2))/2)
  end function

  pure function flux(s) result(f)
    real(dp), intent(in) :: s(7)
    real(dp) :: f(7), c(7), pmag
    c = conserved(s)
    associate (u => s(2), v => s(3), w => s(4), by => s(5), bz => s(6), p => s(7))
      pmag = (bx**2 + by**2 + bz**2)/2
      f(1) = c(2)
      f(2) = c(2)*u + p + pmag
      f(3) = c(3)*u - bx*by
      f(4) = c(4)*u - bx*bz
      f(5) = by*u - bx*v
      f(6) = bz*u - bx*w
      f(7) = (c(7) + p + pmag)*u - bx*(bx*u + by*v + bz*w)
    end associate
  end function

  pure real(dp) function fast_speed(s)
    real(dp), intent(in) :: s(7)
    real(dp) :: total
    total = gam*s(7) + bx**2 + sum(s(5:6)**2)
    fast_speed = sqrt((total + sqrt(total**2 - 4*gam*s(7)*bx**2))/(2*s(1)))
  end function

  pure function hll(a, b) result(f)
    real(dp), intent(in) :: a(7), b(7)
    real(dp) :: f(7), sl, sr
    sl = min(0.0_dp, a(2) - fast_speed(a), b(2) - fast_speed(b))
    sr = max(0.0_dp, a(2) + fast_speed(a), b(2) + fast_speed(b))
    f = (sr*flux(a) - sl*flux(b) + sl*sr*(conserved(b) - conserved(a)))/(sr - sl)
  end function

  elemental real(dp) function limited(a, b)
    real(dp), intent(in) :: a, b
    limited = 0
    if (a*b > 0) limited = sign(min(2*abs(a), 2*abs(b), abs(a + b)/2), a)
  end function

  subroutine advance()
    real(dp) :: slope(7), change(7)
    integer :: j
    do j = -1, n + 2 ! open ends
      prim(:, j) = primitive(q(:, min(max(j, 1), n)))
    end do
    dt = min(cfl*dx/maxval([(abs(prim(2, j)) + fast_speed(prim(:, j)), j=1, n)]), t_next - t)
    do j = 0, n + 1
      slope = limited(prim(:, j) - prim(:, j - 1), prim(:, j + 1) - prim(:, j))
      change = dt/(2*dx)*(flux(prim(:, j) - slope/2) - flux(prim(:, j) + slope/2))
      lo(:, j) = primitive(conserved(prim(:, j) - slope/2) + change)
      hi(:, j) = primitive(conserved(prim(:, j) + slope/2) + change)
    end do
    do j = 0, n
      face(:, j) = hll(hi(:, j), lo(:, j + 1))
    end do
    q = q - dt/dx*(face(:, 1:n) - face(:, 0:n - 1))
    t = t + dt
  end subroutine

end program
