//! The twins of the `build_with` functions whose closures return a `Result`, so that `?` works in a body.
//!
//! After an error no further closure is called, and the op is erased with all that was built in it.

use std::cell::OnceCell;

use spvlower_ir::{AffineMap, Builder, Op, Type, Value, Values};

use crate::{affine, func, gpu, scf};

/// The first error of the closures of one op.
struct Attempt<E>(OnceCell<E>);

impl<E> Attempt<E> {
    /// The op that `build` makes, unless one of the closures that it runs through the attempt fails.
    fn of<V: Into<Op>>(
        b: &mut Builder<'_>,
        build: impl FnOnce(&mut Builder<'_>, &Self) -> V,
    ) -> Result<V, E> {
        let attempt = Self(OnceCell::new());
        let view = build(b, &attempt);
        let Some(error) = attempt.0.into_inner() else { return Ok(view) };
        b.erase(view.into());
        Err(error)
    }

    fn run<T>(&self, body: impl FnOnce() -> Result<T, E>) -> Option<T> {
        self.0.get().is_none().then(body)?.map_err(|error| self.0.set(error)).ok()
    }

    /// What `body` yields, or else nothing.
    fn values<R: AsRef<[Value]>>(&self, body: impl FnOnce() -> Result<R, E>) -> Values {
        self.run(body).map_or_else(Values::new, |values| values.as_ref().into())
    }
}

impl scf::For {
    /// [`build_with`](Self::build_with), for a body that may fail. The op is then erased.
    pub fn try_build_with<R: AsRef<[Value]>, E>(
        b: &mut Builder<'_>,
        lower_bound: Value,
        upper_bound: Value,
        step: Value,
        inits: &[Value],
        body: impl FnOnce(&mut Builder<'_>, Value, &[Value]) -> Result<R, E>,
    ) -> Result<Self, E> {
        Attempt::of(b, |b, attempt| {
            Self::build_with(b, lower_bound, upper_bound, step, inits, |b, counter, carried| {
                attempt.values(|| body(b, counter, carried))
            })
        })
    }
}

impl scf::If {
    /// [`build_with`](Self::build_with), for bodies that may fail. The op is then erased.
    pub fn try_build_with<T: AsRef<[Value]>, O: AsRef<[Value]>, E>(
        b: &mut Builder<'_>,
        condition: Value,
        results: &[Type],
        then: impl FnOnce(&mut Builder<'_>) -> Result<T, E>,
        otherwise: impl FnOnce(&mut Builder<'_>) -> Result<O, E>,
    ) -> Result<Self, E> {
        Attempt::of(b, |b, attempt| {
            Self::build_with(
                b,
                condition,
                results,
                |b| attempt.values(|| then(b)),
                |b| attempt.values(|| otherwise(b)),
            )
        })
    }

    /// [`build_then`](Self::build_then), for a body that may fail. The op is then erased.
    pub fn try_build_then<E>(
        b: &mut Builder<'_>,
        condition: Value,
        then: impl FnOnce(&mut Builder<'_>) -> Result<(), E>,
    ) -> Result<Self, E> {
        Attempt::of(b, |b, attempt| Self::build_then(b, condition, |b| _ = attempt.run(|| then(b))))
    }
}

impl scf::While {
    /// [`build_with`](Self::build_with), for bodies that may fail. The op is then erased.
    pub fn try_build_with<B: AsRef<[Value]>, A: AsRef<[Value]>, E>(
        b: &mut Builder<'_>,
        inits: &[Value],
        results: &[Type],
        before: impl FnOnce(&mut Builder<'_>, &[Value]) -> Result<(Value, B), E>,
        after: impl FnOnce(&mut Builder<'_>, &[Value]) -> Result<A, E>,
    ) -> Result<Self, E> {
        Attempt::of(b, |b, attempt| {
            let before = |b: &mut Builder<'_>, arguments: &[Value]| match attempt.run(|| before(b, arguments))
            {
                Some((condition, values)) => (condition, Values::from_slice(values.as_ref())),
                None => (b.placeholder(Type::I1), Values::new()),
            };
            Self::build_with(b, inits, results, before, |b, arguments| attempt.values(|| after(b, arguments)))
        })
    }
}

impl scf::IndexSwitch {
    /// [`build_with`](Self::build_with), for bodies that may fail. The op is then erased.
    pub fn try_build_with<R: AsRef<[Value]>, E>(
        b: &mut Builder<'_>,
        selector: Value,
        results: &[Type],
        cases: &[i64],
        mut body: impl FnMut(&mut Builder<'_>, Option<usize>) -> Result<R, E>,
    ) -> Result<Self, E> {
        Attempt::of(b, |b, attempt| {
            Self::build_with(b, selector, results, cases, |b, case| attempt.values(|| body(b, case)))
        })
    }
}

impl scf::ExecuteRegion {
    /// [`build_with`](Self::build_with), for a body that may fail. The op is then erased.
    pub fn try_build_with<R: AsRef<[Value]>, E>(
        b: &mut Builder<'_>,
        results: &[Type],
        body: impl FnOnce(&mut Builder<'_>) -> Result<R, E>,
    ) -> Result<Self, E> {
        Attempt::of(b, |b, attempt| Self::build_with(b, results, |b| attempt.values(|| body(b))))
    }
}

impl scf::Parallel {
    /// [`build_with`](Self::build_with), for bodies that may fail. The op is then erased.
    pub fn try_build_with<R: AsRef<[Value]>, E>(
        b: &mut Builder<'_>,
        ranges: &[[Value; 3]],
        inits: &[Value],
        body: impl FnOnce(&mut Builder<'_>, &[Value]) -> Result<R, E>,
        mut combine: impl FnMut(&mut Builder<'_>, usize, Value, Value) -> Result<Value, E>,
    ) -> Result<Self, E> {
        Attempt::of(b, |b, attempt| {
            let combine = |b: &mut Builder<'_>, position, left, right| {
                attempt.run(|| combine(b, position, left, right)).unwrap_or(left)
            };
            Self::build_with(b, ranges, inits, |b, counters| attempt.values(|| body(b, counters)), combine)
        })
    }
}

impl scf::Forall {
    /// [`build_with`](Self::build_with), for a body that may fail. The op is then erased.
    pub fn try_build_with<E>(
        b: &mut Builder<'_>,
        sizes: &[Value],
        body: impl FnOnce(&mut Builder<'_>, &[Value]) -> Result<(), E>,
    ) -> Result<Self, E> {
        Attempt::of(b, |b, attempt| {
            Self::build_with(b, sizes, |b, counters| _ = attempt.run(|| body(b, counters)))
        })
    }
}

impl affine::For {
    /// [`build_with`](Self::build_with), for a body that may fail. The op is then erased.
    pub fn try_build_with<R: AsRef<[Value]>, E>(
        b: &mut Builder<'_>,
        lower: (AffineMap, &[Value]),
        upper: (AffineMap, &[Value]),
        step: i64,
        inits: &[Value],
        body: impl FnOnce(&mut Builder<'_>, Value, &[Value]) -> Result<R, E>,
    ) -> Result<Self, E> {
        Attempt::of(b, |b, attempt| {
            Self::build_with(b, lower, upper, step, inits, |b, counter, carried| {
                attempt.values(|| body(b, counter, carried))
            })
        })
    }
}

impl affine::If {
    /// [`build_with`](Self::build_with), for bodies that may fail. The op is then erased.
    pub fn try_build_with<T: AsRef<[Value]>, O: AsRef<[Value]>, E>(
        b: &mut Builder<'_>,
        condition: (AffineMap, &[Value]),
        results: &[Type],
        then: impl FnOnce(&mut Builder<'_>) -> Result<T, E>,
        otherwise: impl FnOnce(&mut Builder<'_>) -> Result<O, E>,
    ) -> Result<Self, E> {
        Attempt::of(b, |b, attempt| {
            Self::build_with(
                b,
                condition,
                results,
                |b| attempt.values(|| then(b)),
                |b| attempt.values(|| otherwise(b)),
            )
        })
    }
}

impl func::Func {
    /// [`build_with`](Self::build_with), for a body that may fail. The function is then erased.
    pub fn try_build_with<R: AsRef<[Value]>, E>(
        b: &mut Builder<'_>,
        name: &str,
        inputs: &[Type],
        results: &[Type],
        body: impl FnOnce(&mut Builder<'_>, &[Value]) -> Result<R, E>,
    ) -> Result<Self, E> {
        Attempt::of(b, |b, attempt| {
            Self::build_with(b, name, inputs, results, |b, arguments| attempt.values(|| body(b, arguments)))
        })
    }
}

impl gpu::ModuleOp {
    /// [`build_with`](Self::build_with), for contents that may fail. The module is then erased.
    pub fn try_build_with<E>(
        b: &mut Builder<'_>,
        name: &str,
        contents: impl FnOnce(&mut Builder<'_>) -> Result<(), E>,
    ) -> Result<Self, E> {
        Attempt::of(b, |b, attempt| Self::build_with(b, name, |b| _ = attempt.run(|| contents(b))))
    }
}

impl gpu::Func {
    /// [`build_kernel`](Self::build_kernel), for a body that may fail. The kernel is then erased.
    pub fn try_build_kernel<E>(
        b: &mut Builder<'_>,
        name: &str,
        inputs: &[Type],
        workgroup_size: [u32; 3],
        body: impl FnOnce(&mut Builder<'_>, &[Value]) -> Result<(), E>,
    ) -> Result<Self, E> {
        Attempt::of(b, |b, attempt| {
            Self::build_kernel(b, name, inputs, workgroup_size, |b, arguments| {
                _ = attempt.run(|| body(b, arguments))
            })
        })
    }

    /// [`build_with`](Self::build_with), for a body that may fail. The function is then erased.
    pub fn try_build_with<R: AsRef<[Value]>, E>(
        b: &mut Builder<'_>,
        name: &str,
        inputs: &[Type],
        results: &[Type],
        body: impl FnOnce(&mut Builder<'_>, &[Value]) -> Result<R, E>,
    ) -> Result<Self, E> {
        Attempt::of(b, |b, attempt| {
            Self::build_with(b, name, inputs, results, |b, arguments| attempt.values(|| body(b, arguments)))
        })
    }
}
