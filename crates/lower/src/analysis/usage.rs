//! What is done with a base buffer, through all its views. That decides its storage unit, and what a host must allow.

use smallvec::SmallVec;
use spvlower_dialects::arith::AtomicKind;
use spvlower_dialects::{gpu, memref};
use spvlower_ir::def::{Effects, ViewKind};
use spvlower_ir::{Module, Op, Type, TypeKind, Use, Value};

/// A summary of the uses of a base buffer.
#[derive(Clone, Debug, Default)]
pub(crate) struct Usage {
    pub reads: bool,
    pub writes: bool,
    /// It goes to an op that declares neither an effect nor a view, such as a call.
    pub escapes: bool,
    /// The element types that it is accessed at. Two are enough to know that there are several.
    pub elements: SmallVec<[Type; 2]>,
    /// Its atomic updates, where `None` is one that no [`AtomicKind`] names.
    pub atomics: SmallVec<[Option<AtomicKind>; 2]>,
    /// The most elements in a row that one op loads or stores as a vector.
    pub longest_run: u32,
    /// Cooperative matrices are loaded from it or stored to it, by strides that count its units.
    pub has_matrices: bool,
    /// A view starts at some byte of it.
    pub is_shifted: bool,
    /// A view may reach past the elements that its own type has.
    pub is_reinterpreted: bool,
}

impl Usage {
    /// The uses of `bases`, which all stand for the same memory.
    pub fn of(m: &Module, bases: &[Value]) -> Self {
        let mut usage = Self::default();
        let mut pending = SmallVec::<[Value; 8]>::from_slice(bases);
        while let Some(memref) = pending.pop() {
            let mut is_accessed = false;
            for operand in m.uses(memref) {
                let (effects, view) = (m.effects(operand), m.view_made_of(operand));
                if let Some((view, kind)) = view {
                    usage.is_shifted |= kind == ViewKind::Bytes;
                    usage.is_reinterpreted |= kind == ViewKind::Reinterpret;
                    pending.push(view);
                }
                usage.escapes |= effects.is_none() && view.is_none();
                let undeclared = if view.is_some() { Effects::NONE } else { Effects::READ_WRITE };
                is_accessed |= usage.add_access(m, operand, effects.unwrap_or(undeclared));
            }
            let element = m.element_type(m.type_of(memref)).filter(|_| is_accessed);
            let is_known =
                |&element: &Type| usage.elements.iter().any(|&known| differ_only_in_sign(m, known, element));
            let new = element.filter(|element| usage.elements.len() < 2 && !is_known(element));
            usage.elements.extend(new);
        }
        usage
    }

    /// Returns whether any element is touched.
    #[inline]
    fn add_access(&mut self, m: &Module, Use { user, .. }: Use, effects: Effects) -> bool {
        self.reads |= effects.contains(Effects::READ);
        self.writes |= effects.contains(Effects::WRITE);
        if effects.contains(Effects::ATOMIC) {
            let kind = m.cast::<memref::AtomicRmw>(user).map(|atomic| atomic.kind(m));
            if !self.atomics.contains(&kind) {
                self.atomics.push(kind);
            }
        } else if !effects.is_empty() {
            self.longest_run = self.longest_run.max(run_length(m, user));
            self.has_matrices |=
                m.is::<gpu::SubgroupMmaLoadMatrix>(user) || m.is::<gpu::SubgroupMmaStoreMatrix>(user);
        }
        !effects.is_empty()
    }
}

/// The innermost size of the vector that `access` loads, or else stores.
#[inline]
fn run_length(m: &Module, access: Op) -> u32 {
    let row = |value| match m.type_kind(m.type_of(value)) {
        TypeKind::Vector { shape, .. } => shape.last().map(|&row| row as u32),
        _ => None,
    };
    m.results(access).iter().chain(m.operands(access).iter().copied()).find_map(row).unwrap_or(1)
}

/// The argument, allocation or global that `memref` is, or is a view of.
pub(crate) fn base_of(m: &Module, memref: Value) -> Value {
    std::iter::successors(Some(memref), |&view| memref::viewed(m, view)).last().unwrap_or(memref)
}

/// Whether two scalar or vector types are the same, but for the signedness of their integers.
pub(crate) fn differ_only_in_sign(m: &Module, a: Type, b: Type) -> bool {
    let width = |ty| m.int_width(m.scalar_type(ty));
    a == b || (width(a).is_some() && width(a) == width(b) && m.shape(a) == m.shape(b))
}
