//! The functions of complex numbers, in `f64`. Where the textbook formula would overflow or cancel, it is rearranged.
//!
//! The real functions are the crate `libm`'s and not the system's, so that every host gets the same bits.

use num_complex::Complex64 as Complex;

const I: Complex = Complex::I;

fn is_zero(z: Complex) -> bool {
    z.re == 0.0 && z.im == 0.0
}

pub(super) fn abs(z: Complex) -> f64 {
    libm::hypot(z.re, z.im)
}

pub(super) fn angle(z: Complex) -> f64 {
    libm::atan2(z.im, z.re)
}

fn greatest_part(z: Complex) -> f64 {
    z.re.abs().max(z.im.abs())
}

/// A power of two near `size`, by which a number can be divided exactly.
fn scale_near(size: f64) -> f64 {
    if size.is_normal() { libm::scalbn(1.0, libm::ilogb(size)) } else { 1.0 }
}

/// The product, but a zero `factor` stays zero beside an infinity.
fn keeping_zero(factor: f64, other: f64) -> f64 {
    if factor == 0.0 && other.is_infinite() { factor } else { factor * other }
}

/// As in C, a number over zero is infinite, and a finite one over infinity is zero.
pub(super) fn div(z: Complex, w: Complex) -> Complex {
    if is_zero(w) {
        return z * f64::INFINITY;
    } else if w.is_infinite() {
        return z * 0.0;
    }
    let (above, below) = (scale_near(greatest_part(z)), scale_near(greatest_part(w)));
    let (quotient, shift) = ((z / above) / (w / below), libm::ilogb(above) - libm::ilogb(below));
    Complex::new(libm::scalbn(quotient.re, shift), libm::scalbn(quotient.im, shift))
}

pub(super) fn sign(z: Complex) -> Complex {
    let unit = z / scale_near(greatest_part(z));
    if is_zero(z) { z } else { unit / abs(unit) }
}

/// The greater part comes from a sum of like signs, and the lesser from that.
pub(super) fn sqrt(z: Complex) -> Complex {
    if z.im.is_infinite() {
        return Complex::new(f64::INFINITY, z.im);
    } else if is_zero(z) {
        return Complex::new(0.0, z.im);
    }
    let greater = (z.re.abs() / 2.0 + abs(z / 2.0)).sqrt();
    let lesser = z.im / greater / 2.0;
    if z.re < 0.0 {
        Complex::new(lesser.abs(), greater.copysign(z.im))
    } else {
        Complex::new(greater, lesser)
    }
}

pub(super) fn rsqrt(z: Complex) -> Complex {
    div(Complex::ONE, sqrt(z))
}

pub(super) fn exp(z: Complex) -> Complex {
    let (modulus, (sin, cos)) = (libm::exp(z.re), libm::sincos(z.im));
    Complex::new(cos * modulus, keeping_zero(sin, modulus))
}

pub(super) fn expm1(z: Complex) -> Complex {
    let versine = 2.0 * libm::sin(z.im / 2.0).powi(2);
    Complex::new(libm::expm1(z.re) * libm::cos(z.im) - versine, exp(z).im)
}

/// The logarithm, given by how much the square of the modulus exceeds 1.
fn log_given(z: Complex, excess: f64) -> Complex {
    let scale = scale_near(greatest_part(z));
    let modulus = if excess.abs() < 0.5 {
        libm::log1p(excess) / 2.0
    } else {
        libm::log(abs(z / scale)) + libm::log(scale)
    };
    Complex::new(modulus, angle(z))
}

pub(super) fn log(z: Complex) -> Complex {
    log_given(z, (z.re - 1.0) * (z.re + 1.0) + z.im * z.im)
}

pub(super) fn log1p(z: Complex) -> Complex {
    log_given(z + 1.0, z.re * (z.re + 2.0) + z.im * z.im)
}

pub(super) fn pow(z: Complex, exponent: Complex) -> Complex {
    if is_zero(exponent) {
        Complex::ONE
    } else if is_zero(z) && exponent.re > 0.0 {
        Complex::ZERO
    } else {
        exp(exponent * log(z))
    }
}

/// A negative power inverts first, which cannot overflow on the way.
pub(super) fn powi(z: Complex, exponent: i64) -> Complex {
    let mut power = if exponent < 0 { div(Complex::ONE, z) } else { z };
    let (mut product, mut rest) = (Complex::ONE, exponent.unsigned_abs());
    while rest != 0 {
        if rest & 1 == 1 {
            product *= power;
        }
        (power, rest) = (power * power, rest >> 1);
    }
    product
}

pub(super) fn sin(z: Complex) -> Complex {
    let (sin, cos) = libm::sincos(z.re);
    Complex::new(keeping_zero(sin, libm::cosh(z.im)), cos * libm::sinh(z.im))
}

pub(super) fn cos(z: Complex) -> Complex {
    let (sin, cos) = libm::sincos(z.re);
    Complex::new(cos * libm::cosh(z.im), -keeping_zero(sin, libm::sinh(z.im)))
}

pub(super) fn tanh(z: Complex) -> Complex {
    // Past this the result is 1 or -1 to the last digit, and soon after the squares overflow.
    let x = z.re.clamp(-350.0, 350.0);
    let (sinh, cosh, (sin, cos)) = (libm::sinh(x), libm::cosh(x), libm::sincos(z.im));
    Complex::new(sinh * cosh, sin * cos) / (sinh * sinh + cos * cos)
}

pub(super) fn tan(z: Complex) -> Complex {
    let turned = tanh(Complex::new(-z.im, z.re));
    Complex::new(turned.im, -turned.re)
}

pub(super) fn atan2(y: Complex, x: Complex) -> Complex {
    let scale = scale_near(greatest_part(y).max(greatest_part(x)));
    let (y, x) = (y / scale, x / scale);
    -I * log(div(x + I * y, sqrt(x * x + y * y)))
}
