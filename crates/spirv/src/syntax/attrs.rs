//! The text of the dialect's attributes.

use spvlower_ir::def::{AttrDef, Unit};
use spvlower_ir::text::{Parser, Printer};
use spvlower_ir::{Attr, AttrKind, Params, Result, Type};

use super::{parse_case, print_case};
use crate::attrs::{Field, RESOURCE_LIMITS, TARGET_ENV};
use crate::enums::{literal_attr, literal_word};
use crate::grammar::Kind;
use crate::{Capability, ClientApi, InterfaceVarAbi, StorageClass, Vce, Version};

/// `<name = value, ...>`
pub(crate) fn parse_record(
    p: &mut Parser<'_>,
    def: &'static AttrDef,
    fields: &[(&str, Field)],
) -> Result<Attr> {
    let mut values = Params::from_elem(p.m.to_attr(Unit), fields.len());
    p.list::<_, ()>("<", ">", |p| {
        let (start, name) = (p.position(), p.keyword()?);
        let unknown = || p.error_at(start, format!("`#{}` has no field `{name}`", def.name));
        let index = fields.iter().position(|field| field.0 == name).ok_or_else(unknown)?;
        p.expect("=")?;
        values[index] = parse_field(p, fields[index].1)?;
        Ok(())
    })?;
    Ok(p.m.dialect_attr(def, &values))
}

fn parse_field(p: &mut Parser<'_>, field: Field) -> Result<Attr> {
    let number = |p: &mut Parser<'_>| {
        let number = p.scalar_of(Type::I32)?;
        p.eat(":").then(|| p.ty()).transpose().map(|_| number)
    };
    match field {
        _ if p.peek("#") => p.attribute(),
        Field::Int => number(p),
        Field::Ints => p.list("[", "]", number).map(|list: Params| p.m.to_attr(list)),
        Field::Case(kind) => p.angled(|p| parse_field(p, Field::Keyword(kind))),
        Field::Keyword(kind) => parse_case(p, kind, Some).map(|word| literal_attr(&mut p.m, kind, word)),
        Field::Any => p.attribute(),
    }
}

pub(crate) fn print_record(attr: Attr, p: &mut Printer<'_>, def: &AttrDef, fields: &[(&str, Field)]) {
    let m = p.m;
    let values = fields.iter().zip(m.attr_params(attr, def).unwrap_or_default());
    p.list(
        "<",
        values.filter(|(_, value)| *m.attr_kind(**value) != AttrKind::Unit),
        ">",
        |p, (field, &value)| {
            p.text(field.0);
            p.text(" = ");
            let case = |kind| literal_word(m, kind, value).map(|word| (kind, word));
            match field.1 {
                Field::Int => p.separated(m.as_int(value), Printer::integer),
                Field::Ints => {
                    let list = m.as_array(value).unwrap_or_default();
                    p.list("[", list.iter().filter_map(|&each| m.as_int(each)), "]", Printer::integer);
                }
                Field::Case(kind) => {
                    p.list("<", case(kind), ">", |p, (kind, word)| print_case(p, kind, word))
                }
                Field::Keyword(kind) => p.separated(case(kind), |p, (kind, word)| print_case(p, kind, word)),
                Field::Any => p.attribute(value),
            }
        },
    );
}

/// `<v1.3, [Shader], [SPV_KHR_8bit_storage]>`
pub(crate) fn parse_vce(p: &mut Parser<'_>) -> Result<Attr> {
    p.angled(|p| {
        let (start, word) = (p.position(), p.keyword()?);
        let version = word.strip_prefix("v1.").and_then(|minor| Version::from_minor(minor.parse().ok()?));
        let version = version.ok_or_else(|| p.error_at(start, "expected a version from v1.0 to v1.6"))?;
        p.expect(",")?;
        let capabilities = p.list("[", "]", |p| parse_case(p, Kind::Capability, Capability::from_u32))?;
        p.expect(",")?;
        let extensions = p.list("[", "]", |p| p.keyword_or_string().map(String::from))?;
        Ok(p.m.to_attr(Vce { version, capabilities, extensions }))
    })
}

pub(crate) fn print_vce(attr: Attr, p: &mut Printer<'_>) {
    let Some(Vce { version, capabilities, extensions }) = p.m.read_attr(attr) else { return };
    p.display(format_args!("<v{version}"));
    p.list(", [", capabilities, "]", |p, capability| print_case(p, Kind::Capability, capability as u32));
    p.list(", [", &extensions, "]>", |p, name| p.keyword_or_string(name));
}

/// `<#spirv.vce<...>, api=Vulkan, AMD:DiscreteGPU:7, #spirv.resource_limits<...>>`
pub(crate) fn parse_target_env(p: &mut Parser<'_>) -> Result<Attr> {
    p.angled(|p| {
        let (start, vce) = (p.position(), p.attribute()?);
        p.expect(",")?;
        let (mut api, mut device) = ("Unknown", Vec::new());
        if p.eat("api") {
            p.expect("=")?;
            let known = ClientApi::NAMES.iter().find(|known| p.eat(known.1));
            api = known.ok_or_else(|| p.expected("Vulkan, OpenCL, Metal, WebGPU or Unknown"))?.1;
            p.expect(",")?;
        }
        if p.peek_keyword().is_some() {
            while device.is_empty() || p.eat(":") {
                device.push(if p.peek_number() {
                    p.integer::<u32>()?.to_string()
                } else {
                    p.keyword()?.to_owned()
                });
            }
            p.expect(",")?;
        }
        let limits = p.attribute()?;
        if p.m.read_attr::<Vce>(vce).is_none() || p.m.attr_params(limits, &RESOURCE_LIMITS).is_none() {
            return Err(
                p.error_at(start, "expected a `#spirv.vce` first and a `#spirv.resource_limits` last")
            );
        }
        let parameters = [vce, p.m.string_attr(api), p.m.string_attr(&device.join(":")), limits];
        Ok(p.m.dialect_attr(&TARGET_ENV, &parameters))
    })
}

pub(crate) fn print_target_env(attr: Attr, p: &mut Printer<'_>) {
    let m = p.m;
    let Some(&[vce, api, device, limits]) = m.attr_params(attr, &TARGET_ENV) else { return };
    p.list("<", [vce], ", ", Printer::attribute);
    if let Some(api) = m.as_str(api).filter(|&api| api != "Unknown") {
        p.list("api=", [api], ", ", Printer::text);
    }
    if let Some(device) = m.as_str(device).filter(|device| !device.is_empty()) {
        p.list("", [device], ", ", Printer::text);
    }
    p.list("", [limits], ">", Printer::attribute);
}

/// `<(0, 1), StorageBuffer>`
pub(crate) fn parse_variable_abi(p: &mut Parser<'_>) -> Result<Attr> {
    p.angled(|p| {
        let start = p.position();
        let [set, binding] = p.list::<u32, Vec<_>>("(", ")", Parser::integer)?[..] else {
            return Err(p.error_at(start, "expected a descriptor set and a binding"));
        };
        let class =
            p.eat(",").then(|| parse_case(p, Kind::StorageClass, StorageClass::from_u32)).transpose()?;
        Ok(p.m.to_attr(InterfaceVarAbi { set, binding, class }))
    })
}

pub(crate) fn print_variable_abi(attr: Attr, p: &mut Printer<'_>) {
    let Some(InterfaceVarAbi { set, binding, class }) = p.m.read_attr(attr) else { return };
    p.list("<(", [set, binding], ")", Printer::integer);
    if let Some(class) = class {
        p.text(", ");
        print_case(p, Kind::StorageClass, class as u32);
    }
    p.text(">");
}
