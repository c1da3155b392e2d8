//! Rust's operators on numbers, and literals as their operands.

use std::ops;

use spvlower_dialects::eval::IntOp;

use super::Num;
use super::float::FloatOp;
use crate::profile::Element;

/// A Rust number that can be a constant of any element.
pub trait Literal: Copy {
    /// Its encoding as an `element`: wrapped if that is an integer, and rounded if it is a float.
    fn bits(self, element: Element) -> u64;
}

/// A [`Num`], or a [`Literal`] that takes the type of the number beside it.
pub trait IntoNum<'e>: Copy {
    /// Itself, unless it is a literal.
    fn as_num(self) -> Option<Num<'e>>;

    /// Itself, or the literal as a constant of the type of `like`.
    fn into_num(self, like: Num<'e>) -> Num<'e>;
}

impl<'e> IntoNum<'e> for Num<'e> {
    #[inline]
    fn as_num(self) -> Option<Num<'e>> {
        Some(self)
    }

    #[inline]
    fn into_num(self, _: Num<'e>) -> Num<'e> {
        self
    }
}

impl<'e, T: Literal> IntoNum<'e> for T {
    #[inline]
    fn as_num(self) -> Option<Num<'e>> {
        None
    }

    #[inline]
    fn into_num(self, like: Num<'e>) -> Num<'e> {
        like.like(self)
    }
}

macro_rules! literals {
    ($($literal:ty as $wide:ty),*) => {$(
        impl Literal for $literal {
            #[inline]
            fn bits(self, element: Element) -> u64 {
                match element {
                    Element::Int(_) => self as $wide as u64,
                    Element::Float(kind) => kind.encode(self as f64),
                }
            }
        }
    )*};
}

literals!(i32 as i64, i64 as i64, u32 as u64, u64 as u64, usize as u64, f64 as i64);

impl Literal for bool {
    #[inline]
    fn bits(self, element: Element) -> u64 {
        u32::from(self).bits(element)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident: |$lhs:ident, $rhs:ident| $body:expr, $($literal:ty)*;)*) => {$(
        impl<'e, T: IntoNum<'e>> ops::$trait<T> for Num<'e> {
            type Output = Self;

            #[inline]
            fn $method(self, rhs: T) -> Self {
                let ($lhs, $rhs) = self.paired(rhs);
                $body
            }
        }

        $(impl<'e> ops::$trait<Num<'e>> for $literal {
            type Output = Num<'e>;

            #[inline]
            fn $method(self, rhs: Num<'e>) -> Num<'e> {
                ops::$trait::$method(rhs.like(self), rhs)
            }
        })*
    )*};
}

operators! {
    Add add: |a, b| a.arithmetic(IntOp::Add, FloatOp::Add, b), f64 i32;
    Sub sub: |a, b| a.arithmetic(IntOp::Sub, FloatOp::Sub, b), f64 i32;
    Mul mul: |a, b| a.arithmetic(IntOp::Mul, FloatOp::Mul, b), f64 i32;
    Div div: |a, b| a.float_op(FloatOp::Div, b), f64;
    BitAnd bitand: |a, b| a.int_op(IntOp::And, b), ;
    BitOr bitor: |a, b| a.int_op(IntOp::Or, b), ;
    BitXor bitxor: |a, b| a.int_op(IntOp::XOr, b), ;
    Shl shl: |a, b| a.int_op(IntOp::Shl, b), i32;
    Shr shr: |a, b| a.int_op(IntOp::ShrU, b), i32;
}

impl Num<'_> {
    #[inline]
    fn arithmetic(self, int: IntOp, float: FloatOp, rhs: Self) -> Self {
        match self.element() {
            Element::Int(_) => self.int_op(int, rhs),
            Element::Float(_) => self.float_op(float, rhs),
        }
    }
}

impl ops::Neg for Num<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        match self.element() {
            Element::Int(_) => 0 - self,
            Element::Float(kind) => self.negate_float(kind),
        }
    }
}

impl ops::Not for Num<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.int_op(IntOp::XOr, self.like(-1))
    }
}
