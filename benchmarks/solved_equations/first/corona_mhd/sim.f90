! Large waves in a coronal plasma, which steepen into shocks: 1-D ideal MHD in SI units.
! MUSCL-Hancock with Rusanov's flux, on a periodic domain.
! Primitive: rho, vx, vy, vz, By, Bz, p. Conserved: rho, momenta, By, Bz, energy.
program corona
  implicit none
  integer, parameter :: dp = kind(1.0d0), frames = 40
  real(dp), parameter :: pi = acos(-1.0_dp), mu0 = 4e-7_dp*pi, gamma = 5.0_dp/3
  real(dp), parameter :: length = 2e7_dp, bx = 3e-4_dp, t_end = 44, cfl = 0.7_dp
  real(dp), allocatable :: x(:), q(:, :), w(:, :), lo(:, :), hi(:, :), face(:, :)
  real(dp) :: dx, dt, t, t_out, a, s(7), change(7), wl(7), wr(7)
  integer :: n, i, frame
  character(32) :: arg

  call get_command_argument(1, arg)
  read (arg, *) n
  dx = length/n
  x = [((i - 0.5_dp)*dx, i=1, n)]
  allocate (q(7, n), w(7, 0:n + 1), lo(7, n + 1), hi(7, n), face(7, 0:n))
  do i = 1, n
    a = 2*pi*x(i)/length
    q(:, i) = conserved([1e-12_dp*(1 + 0.3_dp*sin(a)), 4e4_dp + 1.5e5_dp*sin(a + 0.4_dp), &
                         9e4_dp*cos(a), 7e4_dp*sin(2*a), 3e-4_dp + 1e-4_dp*sin(a + 1), &
                         2e-4_dp*cos(a), 0.04_dp*(1 + 0.4_dp*sin(a - 0.3_dp))])
  end do
  t = 0
  call refresh()
  call dump(0)
  do frame = 1, frames
    t_out = frame*t_end/frames
    do while (t < t_out - 1e-10_dp)
      dt = min(cfl*dx/maxval([(signal(w(:, i)), i=1, n)]), t_out - t)
      do i = 1, n
        s = limited(w(:, i) - w(:, i - 1), w(:, i + 1) - w(:, i))
        wl = w(:, i) - s/2
        wr = w(:, i) + s/2
        change = dt/(2*dx)*(flux(wl) - flux(wr))
        lo(:, i) = conserved(wl) + change
        hi(:, i) = conserved(wr) + change
      end do
      lo(:, n + 1) = lo(:, 1)
      do i = 1, n
        wl = primitive(hi(:, i))
        wr = primitive(lo(:, i + 1))
        face(:, i) = (flux(wl) + flux(wr) - max(signal(wl), signal(wr))*(lo(:, i + 1) - hi(:, i)))/2
      end do
      face(:, 0) = face(:, n)
      q = q - dt/dx*(face(:, 1:n) - face(:, 0:n - 1))
      t = t + dt
      call refresh()
    end do
    call dump(frame)
  end do

contains

  subroutine refresh()
    integer :: j
    do j = 0, n + 1
      w(:, j) = primitive(q(:, modulo(j - 1, n) + 1))
    end do
  end subroutine

  subroutine dump(number)
    integer, intent(in) :: number
    integer :: j, out
    character(32) :: name
    write (name, '(a, i3.3, a)') 'corona_', number, '.csv'
    open (newunit=out, file=name, status='replace')
    write (out, '(a)') 'time,x,rho,vx,vy,vz,By,Bz,p'
    write (out, '(8(es16.8, ","), es16.8)') (t, x(j), w(:, j), j=1, n)
    close (out)
  end subroutine

  elemental real(dp) function limited(l, r)
    real(dp), intent(in) :: l, r
    limited = (sign(0.5_dp, l) + sign(0.5_dp, r))*min(2*abs(l), 2*abs(r), abs(l + r)/2)
  end function

  pure real(dp) function magnetic(v)
    real(dp), intent(in) :: v(7)
    magnetic = (bx**2 + v(5)**2 + v(6)**2)/(2*mu0)
  end function

  pure real(dp) function signal(v)
    real(dp), intent(in) :: v(7)
    signal = abs(v(2)) + sqrt((gamma*v(7) + 2*magnetic(v))/v(1))
  end function

  pure function conserved(v) result(c)
    real(dp), intent(in) :: v(7)
    real(dp) :: c(7)
    c = [v(1), v(1)*v(2:4), v(5:6), v(7)/(gamma - 1) + v(1)*sum(v(2:4)**2)/2 + magnetic(v)]
  end function

  pure function primitive(c) result(v)
    real(dp), intent(in) :: c(7)
    real(dp) :: v(7)
    v = [c(1), c(2:4)/c(1), c(5:6), (gamma - 1)*(c(7) - sum(c(2:4)**2)/(2*c(1)) - magnetic(c))]
  end function

  pure function flux(v) result(f)
    real(dp), intent(in) :: v(7)
    real(dp) :: f(7), c(7)
    c = conserved(v)
    associate (vx => v(2), vy => v(3), vz => v(4), by => v(5), bz => v(6), p => v(7))
      f(1) = c(2)
      f(2) = c(2)*vx + p + magnetic(v) - bx**2/mu0
      f(3) = c(3)*vx - bx*by/mu0
      f(4) = c(4)*vx - bx*bz/mu0
      f(5) = by*vx - bx*vy
      f(6) = bz*vx - bx*vz
      f(7) = (c(7) + p + magnetic(v))*vx - bx*(bx*vx + by*vy + bz*vz)/mu0
    end associate
  end function
end program
