//! Takes whole quarter turns out of an angle of any size, with no loss of accuracy in what remains.

use std::f64::consts::FRAC_2_PI;

use super::Pair;
use crate::emit::Num;
use crate::patterns::math::Accuracy;
use crate::patterns::math::coefficients::{HALF_PI, HALF_PI_STEPS, TWO_OVER_PI};
use crate::patterns::math::float::{format, is_double, kind, nearest, precision, two_to, whole_bits};
use crate::profile::Element;

/// The zeros that stand before the fraction of 2/pi, for angles whose last bit is below the point.
const LEADING_WORDS: usize = 2;

/// The magnitude `a` as a number of quarter turns, of which the low two bits count, and a rest of up to pi/4.
pub(super) fn reduce(a: Num<'_>, accuracy: Accuracy) -> (Num<'_>, Pair<'_>) {
    let [quarters, high, low] = accuracy.call("math.reduce_angle", [a], |[a]| {
        let is_far = a.ge(two_to(if is_double(a) { 20 } else { 10 }));
        let flat = |(quarters, Pair { high, low })| [quarters, high, low];
        a.emitter().if_else(is_far, || flat(reduce_far(a)), || flat(reduce_near(a)))
    });
    (quarters, Pair { high, low })
}

/// Cody and Waite's method: pi/2 is subtracted in parts whose multiples are exact.
fn reduce_near(a: Num<'_>) -> (Num<'_>, Pair<'_>) {
    let k = nearest(a * FRAC_2_PI);
    let step = |nth: usize| k * -HALF_PI_STEPS.of(a)[nth];
    let rest = (Pair::sum_of(a + step(0), step(1)) + step(2)).plus_small(step(3));
    (whole_bits(k).truncate(32), rest.normal())
}

/// Payne and Hanek's method: the significand times just those bits of 2/pi that reach the quadrant and the rest.
fn reduce_far(a: Num<'_>) -> (Num<'_>, Pair<'_>) {
    let (bits, format) = (a.to_bits(), format(a));
    let significand = bits & format.fraction_mask() | 1u64 << format.fraction_bits;
    let factors = if is_double(a) { significand.halves().to_vec() } else { vec![significand] };
    // The first bit of the window is worth 2 in the product. The rest can start with 30 zeros (f32) or 62 (f64).
    let offset = 32 * LEADING_WORDS as i32 - 2 - format.bias - format.fraction_bits as i32;
    let start = (bits >> format.fraction_bits).truncate(32) + offset;
    let window = window(start, (2 * format.bias + 1 + offset) as usize, 3 * factors.len());

    let mut product = wrapping_product(&window, &factors);
    let top = product.len() - 1;
    let quarters = (product[top] + (1 << 29)) >> 30;
    product[top] = product[top] - (quarters << 30);
    (quarters, (fraction(&product, a) * Pair::constant(&HALF_PI, a)).normal())
}

/// `count` words of 2/pi from the bit `start`, which is at most `last_start`. The lowest word comes first.
fn window(start: Num<'_>, last_start: usize, count: usize) -> Vec<Num<'_>> {
    let table = [0; LEADING_WORDS].iter().chain(TWO_OVER_PI).take(last_start / 32 + count + 1);
    let mut words: Vec<_> = table.map(|&word| start.like(word)).collect();
    // A shifter, one stage for each bit of the word's index, needs no memory to look things up in.
    for step in (0..=(last_start / 32).ilog2()).rev().map(|bit| 1 << bit) {
        let skips = (start & (32 * step)).ne(0);
        let shifted = |at: usize| words.get(at + step).map_or(words[at], |&far| skips.select(far, words[at]));
        words = (0..words.len().min(step + count)).map(shifted).collect();
    }
    // In two steps, since a shift by 32 is undefined.
    let (left, right) = (start & 31, !start & 31);
    words.windows(2).rev().map(|pair| pair[0] << left | pair[1] >> 1 >> right).collect()
}

/// The product of two numbers in words, lowest first, cut to the length of the first.
fn wrapping_product<'e>(long: &[Num<'e>], short: &[Num<'e>]) -> Vec<Num<'e>> {
    let mut product = vec![long[0].like(0); long.len()];
    for (place, factor) in short.iter().enumerate() {
        let mut carry = factor.emitter().constant(Element::I64, 0);
        for (digit, word) in product[place..].iter_mut().zip(long) {
            let sum = word.zext(64) * factor.zext(64) + digit.zext(64) + carry;
            (*digit, carry) = (sum.truncate(32), sum >> 32);
        }
    }
    product
}

/// The signed number in `words`, whose top word has 30 bits below the point, in the format of `like`.
fn fraction<'e>(words: &[Num<'e>], like: Num<'e>) -> Pair<'e> {
    // Each piece converts exactly. From the top down, the sum is exact for as long as it cancels.
    let size = if precision(like) >= 32 { 32 } else { 16 };
    let mut sum = Pair::from(like.like(0.0));
    for (nth, &word) in (0..).zip(words.iter().rev()) {
        for shift in (0..32).step_by(size as usize).rev() {
            let piece = match nth == 0 && shift + size == 32 {
                true => word.sar(shift).signed_to_float(kind(like)),
                false => (word >> shift & u32::MAX >> (32 - size)).unsigned_to_float(kind(like)),
            };
            sum = sum + piece * two_to(shift - 30 - 32 * nth);
        }
    }
    sum.normal()
}
