//! Struct types. One with a name is known by that name alone, so that its members may point back to it.

use spvlower_ir::def::TypeDef;
use spvlower_ir::{Attr, Attrs, Module, Name, Type};

use super::Parameter;
use crate::syntax::types::{parse_struct, print_struct};

/// Its one parameter is its name, or else its parameters are its body: its decorations, then three for each member.
pub(crate) static STRUCT: TypeDef =
    TypeDef { name: "spirv.struct", parse: parse_struct, print: print_struct };

const PER_MEMBER: usize = 3;

/// `!spirv.struct<Name, (f32 [0], i32 [4, NonWritable]), Block>`
///
/// The struct that a variable in `StorageBuffer`, `Uniform` or `PushConstant` points to need not say `Block`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Struct {
    /// Its identity, if it has one apart from its members: a letter or `_`, then letters, digits and `_$.`.
    pub name: Option<Name>,
    /// Its members.
    pub members: Vec<Member>,
    /// Its decorations, as [`decorated`](crate::decorated) makes them.
    pub decorations: Attrs,
}

/// A member of a [`Struct`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    /// Its type.
    pub ty: Type,
    /// Its offset in bytes, in an explicit layout.
    pub offset: Option<u32>,
    /// Its other decorations, as [`decorated`](crate::decorated) makes them.
    pub decorations: Attrs,
}

impl Struct {
    /// The parts of `ty`, if it is a struct that has been given its members.
    pub fn of(m: &Module, ty: Type) -> Option<Self> {
        let member = |parts: &[Attr]| {
            Some(Member {
                ty: m.read_attr(parts[0])?,
                offset: m.read_attr(parts[1]),
                decorations: m.read_attr(parts[2])?,
            })
        };
        let (&decorations, members) = Self::body(m, ty)?.split_first()?;
        let members = members.chunks_exact(PER_MEMBER).map(member).collect::<Option<_>>()?;
        Some(Struct { name: Self::name_of(m, ty), members, decorations: m.read_attr(decorations)? })
    }

    /// The type with these parts. If it has a name, they replace those that the name had.
    pub fn intern(self, m: &mut Module) -> Type {
        let mut body = vec![m.to_attr(self.decorations)];
        for member in self.members {
            body.extend([member.ty.write(m), member.offset.write(m), member.decorations.write(m)]);
        }
        let Some(name) = self.name else { return m.dialect_type(&STRUCT, &body) };
        let ty = Self::named(m, name);
        m.set_type_body(ty, &body);
        ty
    }

    /// The struct called `name`, whose members [`intern`](Self::intern) may give later.
    pub fn named(m: &mut Module, name: Name) -> Type {
        let name = m.to_attr(name);
        m.dialect_type(&STRUCT, &[name])
    }

    pub(crate) fn name_of(m: &Module, ty: Type) -> Option<Name> {
        m.read_attr(*m.type_params(ty, &STRUCT)?.first()?)
    }

    fn body(m: &Module, ty: Type) -> Option<&[Attr]> {
        if Self::name_of(m, ty).is_some() { m.type_body(ty) } else { m.type_params(ty, &STRUCT) }
    }

    pub(crate) fn member_count(m: &Module, ty: Type) -> Option<usize> {
        Some(Self::body(m, ty)?.len() / PER_MEMBER)
    }

    pub(crate) fn member_type(m: &Module, ty: Type, index: u32) -> Option<Type> {
        m.read_attr(*Self::body(m, ty)?.get(1..)?.chunks_exact(PER_MEMBER).nth(index as usize)?.first()?)
    }

    pub(crate) fn decorations_of(m: &Module, ty: Type) -> Option<Attrs> {
        m.read_attr(*Self::body(m, ty)?.first()?)
    }
}
