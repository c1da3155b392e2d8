//! The type converter, which also holds what the patterns of one conversion share.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use spvlower_dialects::gpu::MmaMatrix;
use spvlower_ir::{Block, Module, Name, Op, Type, TypeKind, Types, Value};
use spvlower_rewrite::NoMatch;
use spvlower_rewrite::convert::TypeConverter;
use spvlower_spirv::{BuiltIn, Target, types};

use super::memory::{self, Memory};
use super::num::{Encodings, Extensions, Fields, Origins, Strictness};
use super::{Constants, Symbols, matrices};
use crate::analysis::{Analyses, Layout};
use crate::interface::{InterfaceOptions, Interfaces, KernelInterface};
use crate::profile::{NumType, Profile};

/// A user's rule for types: the source type that is to stand for another, if the rule applies.
pub(crate) type TypeRule = Arc<dyn Fn(&mut Module, Type) -> Option<Type> + Send + Sync>;

/// Maps source types to the types of the SPIR-V values that stand for them.
pub struct Lowering {
    pub(crate) profile: Rc<Profile>,
    pub(crate) constants: Constants,
    pub(crate) extensions: Extensions,
    pub(crate) encodings: Encodings,
    pub(crate) fields: Fields,
    pub(crate) symbols: Symbols,
    pub(crate) memory: Memory,
    pub(crate) origins: Origins,
    pub(crate) analyses: Analyses,
    pub(crate) interfaces: Interfaces,
    /// That of the kernel whose body is being converted.
    pub(crate) kernel: Option<Arc<KernelInterface>>,
    /// The specialization constants by which the host sets the size of a workgroup.
    pub(crate) size_constants: Option<[Name; 3]>,
    /// Each built-in variable's value, loaded at the start of a function.
    pub(super) built_ins: FxHashMap<(Block, BuiltIn), Value>,
    /// What a pattern has asked of its float arithmetic, in place of the tier's own.
    pub(super) strictness: Option<Strictness>,
    /// Whether any arithmetic was emitted that the driver may not contract.
    pub(crate) has_exact_arithmetic: bool,
    /// Which half of their scratch memory the kernel's next `gpu.all_reduce` takes.
    pub(crate) is_second_half: bool,
    rules: Vec<TypeRule>,
}

impl Lowering {
    /// The state for a conversion of what is at or under `root`.
    pub(crate) fn new(
        m: &mut Module,
        root: Op,
        mut profile: Profile,
        options: InterfaceOptions,
        rules: Vec<TypeRule>,
    ) -> Self {
        for ty in m.all_types().filter(|_| !rules.is_empty()) {
            if matches!(m.type_kind(ty), TypeKind::Dialect(..)) {
                profile
                    .stand_ins
                    .extend(rules.iter().rev().find_map(|rule| rule(m, ty)).map(|stand_in| (ty, stand_in)));
            }
        }
        let analyses = Analyses::new(&profile);
        Self {
            interfaces: Interfaces::new(m, root, &profile, &analyses, options),
            analyses,
            profile: Rc::new(profile),
            constants: Constants::new(m),
            extensions: Extensions::default(),
            encodings: Encodings::default(),
            fields: Fields::default(),
            symbols: Symbols::default(),
            memory: Memory::default(),
            origins: Origins::new(m, m.extent(root)),
            kernel: None,
            size_constants: None,
            built_ins: FxHashMap::default(),
            strictness: None,
            has_exact_arithmetic: false,
            is_second_half: false,
            rules,
        }
    }

    /// The layout of the memref type `ty`, or why SPIR-V cannot hold it.
    #[inline]
    pub(crate) fn layout(&self, m: &Module, ty: Type) -> Result<Rc<Layout>, NoMatch> {
        self.analyses.layout(m, &self.profile, ty)
    }

    /// OpenCL has no `NoContraction`, only a mode for a whole kernel.
    pub(crate) fn turns_contraction_off(&self) -> bool {
        self.has_exact_arithmetic && self.profile.consumer.has_ieee_floats
    }

    /// What the module is converted for.
    pub fn target(&self) -> &Target {
        &self.profile.target
    }

    /// A tensor of known shape is an array, which serves for constant tables.
    fn tensor_type(&self, m: &mut Module, ty: Type, element: Type) -> Result<Type, NoMatch> {
        let element = self.profile.element(m, element)?;
        match m.element_count(ty).map(u32::try_from) {
            Some(Ok(length @ 1..)) if !self.profile.is_two_words(element) => {
                Ok(types::array(m, self.profile.value_type(NumType::from(element)), length, None))
            }
            _ => Err(format!("{} is a tensor; bufferize it first", m.show_type(ty)).into()),
        }
    }
}

impl TypeConverter for Lowering {
    fn convert_type(&mut self, m: &mut Module, ty: Type) -> Result<Types, NoMatch> {
        let ty = self.rules.iter().rev().find_map(|rule| rule(m, ty)).unwrap_or(ty);
        let one = |ty| Types::from_slice(&[ty]);
        if let Some(matrix) = MmaMatrix::of(m, ty) {
            return matrices::convert_type(m, &self.profile, matrix).map(one);
        }
        match *m.type_kind(ty) {
            TypeKind::Dialect(def, _) if def.name.starts_with("spirv.") => Ok(one(ty)),
            TypeKind::MemRef { .. } | TypeKind::UnrankedMemRef { .. } => memory::convert_type(m, self, ty),
            TypeKind::Tensor { element, .. } => self.tensor_type(m, ty, element).map(one),
            _ => {
                let chunks = self.profile.chunks(m, ty)?;
                let element = chunks.element();
                // No target has a type of under a byte, and memory is packed in any case.
                let is_emulated =
                    (8..32).contains(&element.width()) && self.profile.promoted(element) != element;
                if is_emulated && !self.profile.emulates_narrow {
                    return Err(format!("the target lacks {}, and emulation is off", m.show_type(ty)).into());
                }
                let words = self.profile.words(element);
                let types = |chunk| std::iter::repeat_n(self.profile.value_type(chunk), words);
                Ok(chunks.iter().flat_map(types).collect())
            }
        }
    }
}

impl std::fmt::Debug for Lowering {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.profile.fmt(f)
    }
}
