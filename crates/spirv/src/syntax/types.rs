//! The text of the dialect's types.
//!
//! MLIR lets a decoration of a struct or of a member have any attribute as its value, and no real decoration takes a
//! dictionary. So whatever its syntax cannot hold goes into one: `UserTypeGOOGLE={name = "position"}`.

use spvlower_ir::def::Unit;
use spvlower_ir::text::{Parser, Printer};
use spvlower_ir::*;

use super::{parse_case, print_case};
use crate::decoration::attribute;
use crate::grammar::{self, Instruction, Kind};
use crate::types::*;
use crate::{CooperativeMatrixUse, Decoration, Dim, ImageFormat, Scope, StorageClass};

const ESCAPE: Decoration = Decoration::UserTypeGOOGLE;

fn after_comma<T>(p: &mut Parser<'_>, kind: Kind, convert: fn(u32) -> Option<T>) -> Result<T> {
    p.expect(",")?;
    parse_case(p, kind, convert)
}

fn print_after_comma(p: &mut Printer<'_>, kind: Kind, value: u32) {
    p.text(", ");
    print_case(p, kind, value);
}

/// Opens a stand-in. MLIR takes no decoration on a struct without members, so it has one.
fn open_stand_in(p: &mut Printer<'_>) {
    p.text("<(i1), ");
    print_case(p, Kind::Decoration, ESCAPE as u32);
    p.text("={");
}

/// A type inside another.
fn print_part(p: &mut Printer<'_>, ty: Type) {
    if nests(p.m, ty) {
        return p.ty(ty);
    }
    p.text("!spirv.struct");
    open_stand_in(p);
    p.list("type = ", [ty], "}>", Printer::ty);
}

pub(crate) fn parse_pointer(p: &mut Parser<'_>) -> Result<Type> {
    p.angled(|p| {
        let (pointee, class) = (p.ty()?, after_comma(p, Kind::StorageClass, StorageClass::from_u32)?);
        Ok(pointer(&mut p.m, pointee, class))
    })
}

pub(crate) fn print_pointer(ty: Type, p: &mut Printer<'_>) {
    let Some(Pointer { pointee, class }) = Pointer::of(p.m, ty) else { return };
    p.list("<", [pointee], "", print_part);
    print_after_comma(p, Kind::StorageClass, class as u32);
    p.text(">");
}

/// `N` sizes that each end in `x`.
fn parse_sizes<const N: usize>(p: &mut Parser<'_>) -> Result<[u32; N]> {
    let start = p.position();
    let sizes = p.shape()?.into_iter().map(|size| u32::try_from(size).ok().filter(|&size| size > 0));
    let sizes = sizes.collect::<Option<Vec<_>>>().and_then(|sizes| sizes.try_into().ok());
    sizes.ok_or_else(|| p.error_at(start, format!("expected {N} of a size from 1 to 2^32 - 1 and an `x`")))
}

fn parse_stride(p: &mut Parser<'_>) -> Result<Option<u32>> {
    if !p.eat(",") {
        return Ok(None);
    }
    p.expect("stride")?;
    p.expect("=")?;
    p.integer().map(Some)
}

fn print_element(p: &mut Printer<'_>, element: Type, stride: Option<u32>) {
    print_part(p, element);
    if let Some(stride) = stride {
        p.list(", stride=", [stride], "", Printer::integer);
    }
    p.text(">");
}

pub(crate) fn parse_array(p: &mut Parser<'_>) -> Result<Type> {
    p.angled(|p| {
        let ([length], element, stride) = (parse_sizes(p)?, p.ty()?, parse_stride(p)?);
        Ok(array(&mut p.m, element, length, stride))
    })
}

pub(crate) fn print_array(ty: Type, p: &mut Printer<'_>) {
    let Some(Array { element, length, stride }) = Array::of(p.m, ty) else { return };
    p.list("<", [length], " x ", Printer::integer);
    print_element(p, element, stride);
}

pub(crate) fn parse_runtime_array(p: &mut Parser<'_>) -> Result<Type> {
    p.angled(|p| Ok(RuntimeArray { element: p.ty()?, stride: parse_stride(p)? }.intern(&mut p.m)))
}

pub(crate) fn print_runtime_array(ty: Type, p: &mut Printer<'_>) {
    let Some(RuntimeArray { element, stride }) = RuntimeArray::of(p.m, ty) else { return };
    p.text("<");
    print_element(p, element, stride);
}

pub(crate) fn parse_matrix(p: &mut Parser<'_>) -> Result<Type> {
    p.angled(|p| {
        let ([columns], column) = (parse_sizes(p)?, p.ty()?);
        Ok(Matrix { column, columns }.intern(&mut p.m))
    })
}

pub(crate) fn print_matrix(ty: Type, p: &mut Printer<'_>) {
    let Some(Matrix { column, columns }) = Matrix::of(p.m, ty) else { return };
    p.list("<", [columns], " x ", Printer::integer);
    print_element(p, column, None);
}

pub(crate) fn parse_cooperative_matrix(p: &mut Parser<'_>) -> Result<Type> {
    p.angled(|p| {
        let ([rows, columns], element) = (parse_sizes(p)?, p.ty()?);
        let scope = after_comma(p, Kind::Scope, Scope::from_u32)?;
        let usage = after_comma(p, Kind::CooperativeMatrixUse, CooperativeMatrixUse::from_u32)?;
        Ok(CooperativeMatrix { element, rows, columns, scope, usage }.intern(&mut p.m))
    })
}

pub(crate) fn print_cooperative_matrix(ty: Type, p: &mut Printer<'_>) {
    let Some(matrix) = CooperativeMatrix::of(p.m, ty) else { return };
    p.text("<");
    p.shape(&[matrix.rows.into(), matrix.columns.into()]);
    p.ty(matrix.element);
    print_after_comma(p, Kind::Scope, matrix.scope as u32);
    print_after_comma(p, Kind::CooperativeMatrixUse, matrix.usage as u32);
    p.text(">");
}

/// MLIR's names for the values of an image's depth, arrayed, multisampled and sampled operands.
const IMAGE_FLAGS: [&[&str]; 4] = [
    &["NoDepth", "IsDepth", "DepthUnknown"],
    &["NonArrayed", "Arrayed"],
    &["SingleSampled", "MultiSampled"],
    &["SamplerUnknown", "NeedSampler", "NoSampler"],
];

pub(crate) fn parse_image(p: &mut Parser<'_>) -> Result<Type> {
    p.angled(|p| {
        let (element, dim) = (p.ty()?, after_comma(p, Kind::Dim, Dim::from_u32)?);
        let mut flags = [0; 4];
        for (flag, names) in flags.iter_mut().zip(IMAGE_FLAGS) {
            p.expect(",")?;
            *flag = names.iter().position(|name| p.eat(name)).ok_or_else(|| p.expected(names.join(" or ")))?
                as u32;
        }
        let format = after_comma(p, Kind::ImageFormat, ImageFormat::from_u32)?;
        let [depth, arrayed, multisampled, sampled] = flags;
        let image = Image {
            element,
            dim,
            depth,
            arrayed: arrayed == 1,
            multisampled: multisampled == 1,
            sampled,
            format,
        };
        Ok(image.intern(&mut p.m))
    })
}

pub(crate) fn print_image(ty: Type, p: &mut Printer<'_>) {
    let Some(image) = Image::of(p.m, ty) else { return };
    p.list("<", [image.element], "", Printer::ty);
    print_after_comma(p, Kind::Dim, image.dim as u32);
    let flags = [image.depth, image.arrayed.into(), image.multisampled.into(), image.sampled];
    for (flag, names) in flags.into_iter().zip(IMAGE_FLAGS) {
        p.list(", ", names.get(flag as usize).copied(), "", Printer::text);
    }
    print_after_comma(p, Kind::ImageFormat, image.format as u32);
    p.text(">");
}

pub(crate) fn parse_sampled_image(p: &mut Parser<'_>) -> Result<Type> {
    p.angled(Parser::ty).map(|image| SampledImage { image }.intern(&mut p.m))
}

pub(crate) fn print_sampled_image(ty: Type, p: &mut Printer<'_>) {
    p.list("<", SampledImage::of(p.m, ty), ">", |p, sampled| p.ty(sampled.image));
}

pub(crate) fn parse_tensor(p: &mut Parser<'_>) -> Result<Type> {
    p.angled(|p| Ok(Tensor { shape: p.optional_shape()?, element: p.ty()? }.intern(&mut p.m)))
}

pub(crate) fn print_tensor(ty: Type, p: &mut Printer<'_>) {
    let Some(Tensor { element, shape }) = Tensor::of(p.m, ty) else { return };
    p.text("<");
    match shape {
        Some(shape) => p.shape(&shape),
        None => p.text("*x"),
    }
    print_element(p, element, None);
}

/// `Name` or `Name=value`, which is added to `entries`.
fn parse_decoration(p: &mut Parser<'_>, entries: &mut Vec<NamedAttr>) -> Result<()> {
    let decoration = parse_case(p, Kind::Decoration, |word| Kind::Decoration.enumerant(word))?;
    let value = if p.eat("=") { p.attribute()? } else { p.m.to_attr(Unit) };
    let value = match *p.m.attr_kind(value) {
        AttrKind::Dictionary(escaped) if decoration.value == ESCAPE as u32 => {
            entries.extend_from_slice(p.m.entries(escaped));
            return Ok(());
        }
        AttrKind::Int(Type::I64, number) if u32::try_from(number).is_ok() => p.m.to_attr(number as u32),
        _ => value,
    };
    entries.push(NamedAttr { name: p.m.name(attribute(decoration)), value });
    Ok(())
}

/// Writes each decoration after a comma, but the first after `first`.
fn print_decorations(p: &mut Printer<'_>, decorations: Attrs, mut first: &str) {
    let (m, mut escaped) = (p.m, Vec::new());
    for entry in m.entries(decorations) {
        let Some(decoration) = grammar::decoration_named(m.str(entry.name)).filter(|known| known.in_mlir)
        else {
            escaped.push(*entry);
            continue;
        };
        p.text(std::mem::replace(&mut first, ", "));
        p.text(decoration.name());
        match *m.attr_kind(entry.value) {
            AttrKind::Unit => {}
            AttrKind::Int(Type::I32, number) => p.list("=", [number as u32], "", Printer::integer),
            _ => p.list("=", [entry.value], "", Printer::attribute),
        }
    }
    if !escaped.is_empty() {
        p.text(first);
        print_case(p, Kind::Decoration, ESCAPE as u32);
        p.text("=");
        p.dictionary(&escaped);
    }
}

/// `f32 [4, NonWritable]`
fn parse_member(p: &mut Parser<'_>) -> Result<Member> {
    let (ty, mut entries) = (p.ty()?, Vec::new());
    let mut offset = None;
    if p.peek("[") {
        p.list::<_, ()>("[", "]", |p| match p.peek_number() {
            true => p.integer().map(|number| offset = Some(number)),
            false => parse_decoration(p, &mut entries),
        })?;
    }
    let decorations = p.m.intern_attrs(&mut entries);
    let stated = p.m.lookup(decorations, "offset").and_then(|offset| p.m.read_attr(offset));
    Ok(Member { ty, offset: offset.or(stated), decorations: p.m.without_attr(decorations, "offset") })
}

/// MLIR takes a bare offset only if every member has one.
fn print_member(p: &mut Printer<'_>, member: &Member, all_have_offsets: bool) {
    print_part(p, member.ty);
    if let Some(offset) = member.offset {
        p.list(if all_have_offsets { " [" } else { " [Offset=" }, [offset], "", Printer::integer);
    }
    print_decorations(p, member.decorations, if member.offset.is_some() { ", " } else { " [" });
    if member.offset.is_some() || member.decorations != Attrs::EMPTY {
        p.text("]");
    }
}

/// `<Name, (members), decorations>`, or `<Name>` inside itself.
pub(crate) fn parse_struct(p: &mut Parser<'_>) -> Result<Type> {
    p.angled(|p| {
        let start = p.position();
        let name = if p.peek("(") { None } else { Some(p.keyword().map(|name| p.m.name(name))?) };
        if let Some(name) = name.filter(|_| !p.eat(",")) {
            return Ok(Struct::named(&mut p.m, name));
        }
        let (members, mut entries) = (p.list("(", ")", parse_member)?, Vec::new());
        while p.eat(",") {
            parse_decoration(p, &mut entries)?;
        }
        let decorations = p.m.intern_attrs(&mut entries);
        if let Some(ty) = p.m.lookup(decorations, "type") {
            return p
                .m
                .read_attr(ty)
                .ok_or_else(|| p.error_at(start, "expected a type for this to stand for"));
        } else if p.m.lookup(decorations, "instruction").is_some() {
            let opaque = read_stand_in(&mut p.m, decorations);
            return opaque.ok_or_else(|| p.error_at(start, "expected an instruction that declares a type"));
        }
        let parsed = Struct { name, members, decorations };
        let earlier = name.map(|name| Struct::named(&mut p.m, name)).and_then(|ty| Struct::of(&p.m, ty));
        if earlier.is_some_and(|earlier| earlier != parsed) {
            return Err(p.error_at(start, "a struct of this name already has other members"));
        }
        Ok(parsed.intern(&mut p.m))
    })
}

pub(crate) fn print_struct(ty: Type, p: &mut Printer<'_>) {
    let name = Struct::name_of(p.m, ty).map(|name| p.m.str(name));
    p.list("<", name, "", Printer::text);
    if let Some(body) = Struct::of(p.m, ty).filter(|_| name.is_none() || !p.is_recursing()) {
        let all_have_offsets = body.members.iter().all(|member| member.offset.is_some());
        let open = if name.is_some() { ", (" } else { "(" };
        p.list(open, &body.members, ")", |p, member| print_member(p, member, all_have_offsets));
        print_decorations(p, body.decorations, ", ");
    }
    p.text(">");
}

fn read_stand_in(m: &mut Module, all: Attrs) -> Option<Type> {
    let instruction = Instruction::at(Instruction::index_named(m.as_str(m.lookup(all, "instruction")?)?)?);
    let opcode = instruction.core_opcode().filter(|_| instruction.declares_type())?;
    let operands = m.lookup(all, "operands").map_or(Some(Params::new()), |list| m.read_attr(list))?;
    let decorations =
        ["instruction", "operands"].into_iter().fold(all, |attrs, name| m.without_attr(attrs, name));
    Some(Opaque { opcode, operands, decorations }.intern(m))
}

pub(crate) fn print_opaque(ty: Type, p: &mut Printer<'_>) {
    let Some(Opaque { opcode, operands, decorations }) = Opaque::of(p.m, ty) else { return };
    open_stand_in(p);
    p.list("instruction = ", [Instruction::core(opcode).short_name()], "", Printer::string);
    if !operands.is_empty() {
        p.list(", operands = [", operands, "]", Printer::attribute);
    }
    for entry in p.m.entries(decorations) {
        p.list(", ", [p.m.str(entry.name)], " = ", Printer::keyword_or_string);
        p.attribute(entry.value);
    }
    p.text("}>");
}
