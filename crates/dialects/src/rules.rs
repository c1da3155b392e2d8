//! The type rules that the dialects share. A "-like" type is a scalar, or a vector or tensor of them.

use spvlower_ir::def::{Rule, TypeClass};
use spvlower_ir::{Module, Signedness, Type, TypeKind};

macro_rules! classes {
    ($($name:ident = $description:literal, $contains:expr;)*) => {$(
        #[doc = concat!("The type must be ", $description, ".")]
        pub const $name: Rule = Rule::In(&TypeClass { description: $description, contains: $contains });
    )*};
}

/// Any type will do.
pub const ANY: Rule = Rule::Any;
/// The type must be `index`.
pub const INDEX: Rule = Rule::Is(Type::INDEX);
/// The type must be `i1`.
pub const BOOL: Rule = Rule::Is(Type::I1);

classes! {
    INT = "a signless integer or index", is_int;
    INT_LIKE = "a signless integer or index, or a vector of them", |m, ty| is_int(m, m.scalar_type(ty));
    BOOL_LIKE = "i1 or a vector of i1", |m, ty| m.scalar_type(ty) == Type::I1;
    FLOAT = "a float", |m, ty| m.float_kind(ty).is_some();
    FLOAT_LIKE = "a float or a vector of floats", |m, ty| m.float_kind(m.scalar_type(ty)).is_some();
    VECTOR = "a vector", |m, ty| matches!(m.type_kind(ty), TypeKind::Vector { .. });
    MEMREF = "a ranked memref", |m, ty| matches!(m.type_kind(ty), TypeKind::MemRef { .. });
    ANY_MEMREF = "a memref",
        |m, ty| matches!(m.type_kind(ty), TypeKind::MemRef { .. } | TypeKind::UnrankedMemRef { .. });
}

fn is_int(m: &Module, ty: Type) -> bool {
    matches!(m.type_kind(ty), TypeKind::Index | TypeKind::Int { signedness: Signedness::Signless, .. })
}
