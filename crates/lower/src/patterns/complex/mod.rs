//! The patterns for `complex`. A complex number is a vector of two lanes, with the real part first.

mod functions;
mod number;

use number::Complex;
use spvlower_dialects::arith::FastMath;
use spvlower_dialects::complex;
use spvlower_ir::{FloatKind, Op};
use spvlower_rewrite::{NoMatch, Outcome};

use crate::emit::{Matcher, Num, Patterns};
use crate::patterns::arith::{elementwise, with_flags};
use crate::patterns::math::RealFunctions;
use crate::profile::Element;

/// Adds a pattern for each op that is a formula of its operands.
macro_rules! formulas {
    ($patterns:ident: $($op:ident $formula:expr;)*) => {
        $($patterns.add_for(complex::$op::DEF, |op, m| lower_formula(op, m, $formula));)*
    };
}

pub(crate) fn populate(patterns: &mut Patterns) {
    elementwise! { patterns, complex:
        Create |[re, im]| re.emitter().vector(&[re, im]);
        Re |[z]| z.lane(0);
        Im |[z]| z.lane(1);
        Add |[z, w]| z + w;
        Sub |[z, w]| z - w;
        Neg |[z]| -z;
        Conj |[z]| z.emitter().vector(&[z.lane(0), -z.lane(1)]);
        Equal |[z, w]| z.lane(0).eq(w.lane(0)) & z.lane(1).eq(w.lane(1));
        NotEqual |[z, w]| z.lane(0).ne(w.lane(0)) | z.lane(1).ne(w.lane(1));
    }
    formulas! { patterns:
        Abs |[z]| z.abs();
        Angle |[z]| z.angle();
        Mul |[z, w]| (z * w).packed();
        Div |[z, w]| (z / w).packed();
        Sign |[z]| z.sign().packed();
        Sqrt |[z]| z.sqrt().packed();
        Rsqrt |[z]| z.sqrt().reciprocal().packed();
        Exp |[z]| z.exp().packed();
        Expm1 |[z]| z.expm1().packed();
        Log |[z]| z.log().packed();
        Log1p |[z]| z.log1p().packed();
        Pow |[z, w]| z.pow(w).packed();
        Sin |[z]| z.sin().packed();
        Cos |[z]| z.cos().packed();
        Tan |[z]| z.tan().packed();
        Tanh |[z]| z.tanh().packed();
        Atan2 |[z, w]| z.atan2(w).packed();
    }
    patterns.add(lower_constant).add(lower_bitcast).add(lower_powi);
}

/// The float that the parts of the first operand are.
fn part_kind(op: Op, m: &Matcher<'_>) -> Result<FloatKind, NoMatch> {
    Ok(m.element(m.type_of(m.operands(op)[0]))?.float_kind().ok_or("its parts are not floats")?)
}

/// Parts that are narrower than f32 are computed as f32, and rounded once.
fn lower_formula<const N: usize>(
    op: Op,
    m: Matcher<'_>,
    formula: impl for<'e> Fn([Complex<'e>; N]) -> Num<'e>,
) -> Outcome {
    let (kind, real, flags) = (part_kind(op, &m)?, RealFunctions::of(op, &m), FastMath::of(&m, op));
    m.elementwise(|operands: [Num<'_>; N]| {
        let compute = || formula(operands.map(|packed| Complex::unpack(packed, real)));
        with_flags(operands[0].emitter(), flags, compute).convert(kind)
    })
}

fn lower_powi(op: complex::Powi, m: Matcher<'_>) -> Outcome {
    let (kind, real) = (part_kind(op.op(), &m)?, RealFunctions::of(op.op(), &m));
    m.elementwise(|[z, n]| Complex::unpack(z, real).powi(n).packed().convert(kind))
}

fn lower_constant(op: complex::Constant, m: Matcher<'_>) -> Outcome {
    let result = op.result(&m);
    let ty = m.chunks(m.type_of(result))?.get(0);
    let bits: Vec<u64> = op.value(&m).iter().filter_map(|&part| m.as_elements(part)).flatten().collect();
    m.emit(|e| e.set(result, [e.constant_lanes(ty, &bits)]))
}

fn lower_bitcast(op: complex::Bitcast, m: Matcher<'_>) -> Outcome {
    let to = m.chunks(m.type_of(op.result(&m)))?.get(0);
    m.elementwise(|[x]| match (x.lanes(), to.lanes()) {
        (1, 2) => split(x.to_bits(), to.element()),
        (2, 1) => {
            let [low, high] = [0, 1].map(|part| x.lane(part).to_bits().zext(2 * x.width()));
            (low | high << x.width()).reinterpret(to.element())
        }
        _ => x,
    })
}

fn split(bits: Num<'_>, part: Element) -> Num<'_> {
    let halves = [bits, bits >> part.width()].map(|half| half.truncate(part.width()).reinterpret(part));
    bits.emitter().vector(&halves)
}
