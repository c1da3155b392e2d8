//! `a * b + c` with one rounding, which Vulkan's `Fma` does not accuracy.

use super::Pair;
use crate::emit::Num;
use crate::patterns::math::float::{
    at_least, kind, least_normal, magnitude, power_of_two, precision, scaled, split_exponent, times_sign,
};

/// Boldo and Melquiond's method, on significands so that nothing overflows or underflows on the way.
pub(in crate::patterns::math) fn fma<'e>(a: Num<'e>, b: Num<'e>, c: Num<'e>) -> Num<'e> {
    let is_normal = |x: Num<'e>| magnitude(x).ge(least_normal(x)) & magnitude(x).lt(f64::INFINITY);
    let [(a_m, a_k), (b_m, b_k), (c_m, c_k)] = [a, b, c].map(|x| {
        let [m, k] = split_exponent(magnitude(x), 1.0);
        (times_sign(m, x), k)
    });
    // Beyond this distance in exponents, the lesser term can only break a tie.
    let reach = f64::from(2 * precision(a) + 4);
    let (k, product) = (a_k + b_k, Pair::product_of(a_m, b_m));
    let addend = is_normal(c).select(c_m * power_of_two(at_least(c_k - k, -reach)), 0.0);

    let sum = Pair::sum_of(addend, product.high);
    let fused = scaled(sum.high + rounded_to_odd(Pair::sum_of(sum.low, product.low)), k);
    let is_c_alone = is_normal(c) & (c_k - k).gt(reach) | !magnitude(c).lt(f64::INFINITY);
    (is_normal(a) & is_normal(b)).select(is_c_alone.select(c, fused), a * b + c)
}

/// Of the floats around a normal pair, the one whose last bit is set, unless the pair is a float.
fn rounded_to_odd(Pair { high, low }: Pair<'_>) -> Num<'_> {
    let bits = high.to_bits();
    let toward_zero = bits - (bits ^ low.to_bits()).slt(0).zext(bits.width());
    low.eq(0.0).select(high, (toward_zero | 1).from_bits(kind(high)))
}
