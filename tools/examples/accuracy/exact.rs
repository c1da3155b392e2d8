//! References for f64, which the host's own functions are not accurate enough to be.

use dashu_float::ops::Abs;
use spvlower_tests::math::Format;
use spvlower_tools::real::{Real, approximately, erf, erfc, real, sqrt};

/// The error of `got` in ULP, where the operands and the result are normal numbers and the function is not exact.
pub fn error(name: &str, [x, y]: [f64; 2], got: f64) -> Option<f64> {
    let exact = [x, y, got].iter().all(|each| each.is_normal()).then(|| magnitude(name, x, y))??.abs();
    let ulp = Format::F64.ulp(approximately(&exact));
    Some(approximately(&((real(got.abs()) - exact) / real(ulp))).abs())
}

/// The result, but for its sign.
fn magnitude(name: &str, x: f64, y: f64) -> Option<Real> {
    // Beyond this, the functions that level off have long done so.
    let (near, a, is_negative) = (real(x.clamp(-800.0, 800.0)), real(x.abs()), x < 0.0);
    let (x, y) = (real(x), real(y));
    Some(match name {
        "sqrt" => sqrt(&x),
        "rsqrt" => 1 / sqrt(&x),
        "cbrt" => a.nth_root(3),
        "exp" => x.exp(),
        "exp2" => (x * real(2.0).ln()).exp(),
        "expm1" => near.exp_m1(),
        "log" => x.ln(),
        "log2" => x.ln() / real(2.0).ln(),
        "log10" => x.ln() / real(10.0).ln(),
        "log1p" => x.ln_1p(),
        "powf" => (a.ln() * y).exp(),
        "sin" => x.sin(),
        "cos" => x.cos(),
        "tan" => x.sin() / x.cos(),
        "asin" => x.asin(),
        "acos" => x.acos(),
        "atan" => x.atan(),
        "atan2" => x.atan2(&y),
        "sinh" => x.sinh(),
        "cosh" => x.cosh(),
        "tanh" => near.tanh(),
        "asinh" => x.asinh(),
        "acosh" => x.acosh(),
        "atanh" => x.atanh(),
        "erf" => erf(&near.abs()),
        "erfc" if is_negative => 1 + erf(&near.abs()),
        "erfc" => erfc(&x),
        _ => return None,
    })
}
