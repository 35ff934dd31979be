! From physverify source: mms_boundary solves 0 = equation + mms_source.
module mms
  implicit none
contains

  elemental function mms_source(x) result(f)
    real(kind(1d0)), intent(in) :: x
    real(kind(1d0)) :: f, w(7)
    w(1) = sin(((x * 2.0999999999999996d0) + 0.45d0))
    w(2) = (((-w(1)) * 2.0999999999999996d0) * 2.0999999999999996d0)
    w(3) = sin(((x * 4.579999999999999d0) + 0.855d0))
    w(4) = (((-w(3)) * 4.579999999999999d0) * 4.579999999999999d0)
    w(5) = (((w(2) + (w(4) * 0.35d0)) / 1.35d0) * 0.977066260855645d0)
    w(6) = (((w(1) + (w(3) * 0.35d0)) / 1.35d0) * 0.977066260855645d0)
    w(7) = ((0.7d0 * ((w(5) * 0.4d0) * 0.64d0)) - (2.0d0 * (((w(6) * 0.4d0) + 1.0d0) * 0.64d0)))
    f = (-w(7))
  end function

  elemental function mms_boundary(x) result(f)
    real(kind(1d0)), intent(in) :: x
    real(kind(1d0)) :: f, w(3)
    w(1) = (sin(((x * 4.579999999999999d0) + 0.855d0)) * 0.35d0)
    w(2) = (sin(((x * 2.0999999999999996d0) + 0.45d0)) + w(1))
    w(3) = (((w(2) / 1.35d0) * 0.977066260855645d0) * 0.4d0)
    f = ((w(3) + 1.0d0) * 0.64d0)
  end function

  elemental function mms_gradient_x(x) result(f)
    real(kind(1d0)), intent(in) :: x
    real(kind(1d0)) :: f, w(3)
    w(1) = (cos(((x * 2.0999999999999996d0) + 0.45d0)) * 2.0999999999999996d0)
    w(2) = (cos(((x * 4.579999999999999d0) + 0.855d0)) * 4.579999999999999d0)
    w(3) = (((w(1) + (w(2) * 0.35d0)) / 1.35d0) * 0.977066260855645d0)
    f = ((w(3) * 0.4d0) * 0.64d0)
  end function

end module mms
