//! SPIR-V's enumerations as attributes.
//!
//! A case is `#spirv.scope<Device>` where MLIR has such an attribute, and else a string: `"Device"`.

use spvlower_ir::def::{AttrClass, AttrValue, EnumDef, EnumForm};
use spvlower_ir::{Attr, AttrKind, Module};

use crate::grammar::{Category, Kind};
use crate::*;

/// A case of one of SPIR-V's enumerations, or a mask, as an attribute: `#spirv.storage_class<Uniform>`.
///
/// ```
/// use spvlower_spirv::{Case, StorageClass};
///
/// let mut module = spvlower_ir::Module::new();
/// let attr = module.to_attr(Case(StorageClass::Uniform));
/// assert_eq!(module.read_attr(attr), Some(Case(StorageClass::Uniform)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Case<T>(pub T);

const fn cases<const N: usize>(kind: Kind) -> [(&'static str, u32); N] {
    let (mut cases, mut index) = ([("", 0); N], 0);
    while index < N {
        cases[index] = (kind.enumerants()[index].name(), kind.enumerants()[index].value);
        index += 1;
    }
    cases
}

const fn define(kind: Kind, name: &'static str, cases: &'static [(&'static str, u32)]) -> EnumDef {
    let def = EnumDef::new(name, EnumForm::Dotted, cases);
    if matches!(kind.category(), Category::BitEnum) { def.flags("|") } else { def }
}

macro_rules! enumerations {
    (@word from_u32 $case:expr) => { $case as u32 };
    (@word from_bits $case:expr) => { $case.bits() };
    ($($kind:ident $name:literal $decode:ident;)*) => {
        $(
            impl AttrValue for Case<$kind> {
                const CLASS: AttrClass = AttrClass::Enum(Self::DEF);

                fn from_attr(m: &Module, attr: Attr) -> Option<Self> {
                    $kind::$decode(Self::DEF.read(m, attr)?).map(Case)
                }

                fn into_attr(self, m: &mut Module) -> Attr {
                    Self::DEF.attr(m, enumerations!(@word $decode self.0))
                }
            }

            impl Case<$kind> {
                const DEF: &'static EnumDef = {
                    static CASES: [(&str, u32); Kind::$kind.enumerants().len()] = cases(Kind::$kind);
                    static DEF: EnumDef = define(Kind::$kind, $name, &CASES);
                    &DEF
                };
            }

            impl From<$kind> for Operand {
                fn from(case: $kind) -> Self {
                    Operand::Literal(enumerations!(@word $decode case))
                }
            }
        )*

        pub(crate) static ALL: &[&EnumDef] = &[$(Case::<$kind>::DEF),*];

        /// MLIR's attribute for an enumeration, if it has one.
        pub(crate) fn def(kind: Kind) -> Option<&'static EnumDef> {
            match kind {
                $(Kind::$kind => Some(Case::<$kind>::DEF),)*
                _ => None,
            }
        }
    };
}

enumerations! {
    AddressingModel "spirv.addressing_model" from_u32;
    BuiltIn "spirv.built_in" from_u32;
    CooperativeMatrixLayout "spirv.coop_matrix_layout_khr" from_u32;
    CooperativeMatrixOperands "spirv.cooperative_matrix_operands_khr" from_bits;
    CooperativeMatrixUse "spirv.coop_matrix_use_khr" from_u32;
    Decoration "spirv.decoration" from_u32;
    ExecutionMode "spirv.execution_mode" from_u32;
    ExecutionModel "spirv.execution_model" from_u32;
    FPFastMathMode "spirv.fastmath_mode" from_bits;
    FPRoundingMode "spirv.fp_rounding_mode" from_u32;
    FunctionControl "spirv.function_control" from_bits;
    GroupOperation "spirv.group_operation" from_u32;
    ImageOperands "spirv.image_operands" from_bits;
    LinkageType "spirv.linkage_type" from_u32;
    LoopControl "spirv.loop_control" from_bits;
    MemoryAccess "spirv.memory_access" from_bits;
    MemoryModel "spirv.memory_model" from_u32;
    MemorySemantics "spirv.memory_semantics" from_bits;
    PackedVectorFormat "spirv.packed_vector_format" from_u32;
    Scope "spirv.scope" from_u32;
    SelectionControl "spirv.selection_control" from_bits;
    StorageClass "spirv.storage_class" from_u32;
}

/// The attribute for a one-word literal of any kind.
pub(crate) fn literal_attr(m: &mut Module, kind: Kind, word: u32) -> Attr {
    match def(kind) {
        // MLIR gives a variable its built-in as a string.
        Some(def) if kind != Kind::BuiltIn && kind.is_in_mlir(word) => def.attr(m, word),
        _ if kind.is_enumeration() && kind.parts(word).all(|part| part.is_some()) => {
            m.string_attr(&kind.spell(word).to_string())
        }
        _ if kind == Kind::LiteralFloat => m.elements_attr(spvlower_ir::Type::F32, &[word.into()]),
        _ => m.to_attr(word),
    }
}

/// The inverse of [`literal_attr`]. A number will do for any kind.
pub(crate) fn literal_word(m: &Module, kind: Kind, attr: Attr) -> Option<u32> {
    match *m.attr_kind(attr) {
        AttrKind::Enum(found, word) => (def(kind) == Some(found)).then_some(word),
        AttrKind::String(name) => kind.parse(m.str(name)),
        AttrKind::Int(_, value) => {
            u32::try_from(value).ok().or(i32::try_from(value).ok().map(i32::cast_unsigned))
        }
        AttrKind::Float(ty, bits) if kind == Kind::LiteralFloat => {
            let value = m.float_kind(ty)?.decode(bits) as f32;
            Some(if ty == spvlower_ir::Type::F32 { bits as u32 } else { value.to_bits() })
        }
        _ => None,
    }
}
