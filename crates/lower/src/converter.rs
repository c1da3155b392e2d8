//! The type converter, which also holds what the patterns of one conversion share.

use std::rc::Rc;
use std::sync::Arc;

use spvlower_dialects::gpu::MmaMatrix;
use spvlower_ir::{Module, Type, TypeKind, Types};
use spvlower_rewrite::NoMatch;
use spvlower_rewrite::convert::TypeConverter;
use spvlower_spirv::{Target, types};

use crate::emit::{Constants, Symbols};
use crate::memory::{self, Memory};
use crate::num::{Encodings, Extensions, NumType};
use crate::settings::Settings;

/// A user's rule for types: the source type that is to stand for another, if the rule applies.
pub(crate) type TypeRule = Arc<dyn Fn(&mut Module, Type) -> Option<Type> + Send + Sync>;

/// Maps source types to the types of the SPIR-V values that stand for them.
pub struct Lowering {
    pub(crate) settings: Rc<Settings>,
    pub(crate) constants: Constants,
    pub(crate) extensions: Extensions,
    pub(crate) encodings: Encodings,
    pub(crate) symbols: Symbols,
    pub(crate) memory: Memory,
    pub(crate) gpu: crate::gpu::State,
    /// What [`Emitter::with_exactness`](crate::Emitter::with_exactness) has asked for, if anything.
    pub(crate) exactness: Option<bool>,
    /// Whether any arithmetic was emitted that the driver may not contract.
    pub(crate) has_exact_arithmetic: bool,
    rules: Vec<TypeRule>,
}

impl Lowering {
    pub(crate) fn new(m: &mut Module, mut settings: Settings, rules: Vec<TypeRule>) -> Self {
        let is_foreign = |m: &Module, ty| matches!(m.type_kind(ty), TypeKind::Dialect(..));
        for ty in m.all_types().filter(|_| !rules.is_empty()) {
            let stand_in =
                is_foreign(m, ty).then(|| rules.iter().rev().find_map(|rule| rule(m, ty))).flatten();
            // One that holds another dialect's type could lead back to `ty`.
            let is_number =
                |&ty: &Type| m.bit_width(m.element_type(ty).unwrap_or(ty)).is_some() || ty == Type::INDEX;
            settings.stand_ins.extend(stand_in.filter(is_number).map(|stand_in| (ty, stand_in)));
        }
        Self {
            settings: Rc::new(settings),
            constants: Constants::new(m),
            extensions: Extensions::default(),
            encodings: Encodings::default(),
            symbols: Symbols::default(),
            memory: Memory::default(),
            gpu: Default::default(),
            exactness: None,
            has_exact_arithmetic: false,
            rules,
        }
    }

    /// What the module is converted for.
    pub fn target(&self) -> &Target {
        &self.settings.target
    }

    /// A tensor of known shape is an array, which serves for constant tables.
    fn tensor_type(&self, m: &mut Module, ty: Type, element: Type) -> Result<Type, NoMatch> {
        let element = self.settings.element(m, element)?;
        match m.element_count(ty).map(u32::try_from) {
            Some(Ok(length @ 1..)) if !self.settings.is_two_words(element) => {
                Ok(types::array(m, self.settings.value_type(NumType::from(element)), length, None))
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
            return crate::gpu::matrix_type(m, self, matrix).map(one);
        }
        match *m.type_kind(ty) {
            TypeKind::Dialect(def, _) if def.name.starts_with("spirv.") => Ok(one(ty)),
            TypeKind::MemRef { .. } | TypeKind::UnrankedMemRef { .. } => memory::convert_type(m, self, ty),
            TypeKind::Tensor { element, .. } => self.tensor_type(m, ty, element).map(one),
            _ => {
                let chunks = self.settings.chunks(m, ty)?;
                let element = chunks.element();
                // No target has a type of under a byte, and memory is packed in any case.
                let is_emulated =
                    (8..32).contains(&element.width()) && self.settings.holder(element) != element;
                if is_emulated && !self.settings.emulates_narrow {
                    return Err(format!("the target lacks {}, and emulation is off", m.show_type(ty)).into());
                }
                let words = 1 + usize::from(self.settings.is_two_words(element));
                let types = |chunk| std::iter::repeat_n(self.settings.value_type(chunk), words);
                Ok(chunks.iter().flat_map(types).collect())
            }
        }
    }
}

impl std::fmt::Debug for Lowering {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.settings.fmt(f)
    }
}
