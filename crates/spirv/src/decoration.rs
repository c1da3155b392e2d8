//! Decorations and names, which are attributes of ops, of struct types and of their members.
//!
//! A decoration is an attribute with its name in snake case: `no_contraction`, `location = 0 : i32`. One that
//! cannot be, because it is repeated or its name is taken, goes into the list [`LIST`].

use smallvec::SmallVec;
use spvlower_ir::{Attr, AttrKind, Attrs, Module, NamedAttr, Params};

use crate::attrs::{CACHE_CONTROL_LOAD, CACHE_CONTROL_STORE, LINKAGE};
use crate::enums::literal_attr;
use crate::grammar::{self, Count, Enumerant, Instruction, Kind};
use crate::items::{self, Item, Items, elements};
use crate::{Decoration, Opcode};

/// The attribute that lists further decorations, each as `["Name", parameters...]`.
pub(crate) const LIST: &str = "decorations";
/// The attribute that becomes an `OpName` or an `OpMemberName`.
pub(crate) const NAME: &str = "name";
/// How the name of a symbol or a struct starts if it has none in the binary.
pub(crate) const UNNAMED: &str = "unnamed.";
/// MLIR wants each attribute of an argument to name a dialect, and refuses unknown ones that name `spirv`.
pub(crate) const ARGUMENT_PREFIX: &str = "spvlower.";
/// MLIR's attribute for one decoration of an argument.
pub(crate) const ARGUMENT_DECORATION: &str = "spirv.decoration";

/// `attrs` with one more decoration, whose parameters are all one-word literals.
///
/// The result is interned: work it out once, and give it to every op that needs it.
///
/// ```
/// use spvlower_ir::{Attrs, Module};
/// use spvlower_spirv::{Decoration, FPRoundingMode, decorated};
///
/// let mut m = Module::new();
/// let exact = decorated(&mut m, Attrs::EMPTY, Decoration::NoContraction, &[]);
/// let even = decorated(&mut m, exact, Decoration::FPRoundingMode, &[FPRoundingMode::RTE as u32]);
/// assert!(m.lookup(even, "no_contraction").is_some() && m.lookup(even, "fp_rounding_mode").is_some());
/// ```
pub fn decorated(m: &mut Module, attrs: Attrs, decoration: Decoration, parameters: &[u32]) -> Attrs {
    let Some(enumerant) = Kind::Decoration.enumerant(decoration as u32) else { return attrs };
    let kinds =
        enumerant.parameters().iter().map(|slot| slot.kind).chain(std::iter::repeat(Kind::LiteralInteger));
    let parameters: Params =
        parameters.iter().zip(kinds).map(|(&word, kind)| literal_attr(m, kind, word)).collect();
    let value = pack(m, enumerant, &parameters);
    m.with_attr(attrs, attribute(enumerant), value)
}

pub(crate) fn attribute(decoration: &Enumerant) -> &'static str {
    grammar::decoration_attribute(decoration.value).unwrap_or_default()
}

/// The value of a decoration's attribute.
fn pack(m: &mut Module, decoration: &Enumerant, parameters: &[Attr]) -> Attr {
    let cache_control = |m: &mut Module, def| {
        let entry = m.dialect_attr(def, parameters);
        m.array_attr(&[entry])
    };
    match (Decoration::from_u32(decoration.value), parameters) {
        (_, []) => m.intern_attr(AttrKind::Unit),
        (Some(Decoration::LinkageAttributes), [_, _]) => m.dialect_attr(&LINKAGE, parameters),
        (Some(Decoration::CacheControlLoadINTEL), [_, _]) => cache_control(m, &CACHE_CONTROL_LOAD),
        (Some(Decoration::CacheControlStoreINTEL), [_, _]) => cache_control(m, &CACHE_CONTROL_STORE),
        (_, &[only]) if decoration.parameters().iter().all(|slot| slot.count == Count::One) => only,
        _ => m.array_attr(parameters),
    }
}

/// Gathers the decorations and names of one thing into attributes.
#[derive(Default)]
pub(crate) struct Gathered {
    entries: SmallVec<[NamedAttr; 4]>,
    list: Vec<Attr>,
    pub names: Params,
}

impl Gathered {
    /// Adds a decoration. `is_taken` says that its attribute's name means something else here.
    pub fn add(&mut self, m: &mut Module, decoration: &Enumerant, parameters: &[Attr], is_taken: bool) {
        let name = m.name(attribute(decoration));
        let entry = NamedAttr { name, value: pack(m, decoration, parameters) };
        if self.entries.contains(&entry) {
            // Groups may overlap, but a target may not have one decoration twice.
        } else if is_taken || self.entries.iter().any(|entry| entry.name == name) {
            let head = m.string_attr(decoration.name());
            self.list.push(m.array_attr(&[&[head], parameters].concat()));
        } else {
            self.entries.push(entry);
        }
    }

    pub fn finish(mut self, m: &mut Module) -> Attrs {
        if !self.list.is_empty() {
            self.entries.push(NamedAttr { name: m.name(LIST), value: m.array_attr(&self.list) });
        }
        if let Some(&first) = self.names.first() {
            let value = if self.names.len() == 1 { first } else { m.array_attr(&self.names) };
            self.entries.push(NamedAttr { name: m.name(NAME), value });
        }
        m.intern_attrs(&mut self.entries)
    }
}

/// The decorations and names that a set of attributes holds.
#[derive(Default)]
pub(crate) struct Annotations {
    /// Each is the decoration and then its parameters.
    pub decorations: Vec<Items>,
    pub names: Params,
}

impl Annotations {
    /// Reads `attrs`, but for those that hold operands of `instruction`.
    pub fn of(m: &Module, attrs: Attrs, instruction: Option<&Instruction>) -> Result<Self, String> {
        let mut found = Annotations::default();
        let decoration = &Instruction::core(Opcode::Decorate).slots()[1..];
        for entry in m.entries(attrs) {
            let name = m.str(entry.name);
            match name.strip_prefix(ARGUMENT_PREFIX).unwrap_or(name) {
                _ if instruction.is_some_and(|instruction| items::holds(instruction, name)) => {}
                // Every symbol has these, and no decoration is called so.
                "sym_name" | "type" | "function_type" | "function_control" => {}
                NAME => found.names.extend_from_slice(elements(m, &entry.value)),
                ARGUMENT_DECORATION => found.decorations.push(items::of_list(m, decoration, [entry.value])?),
                LIST => {
                    for each in elements(m, &entry.value) {
                        found.decorations.push(items::of_list(
                            m,
                            decoration,
                            elements(m, each).iter().copied(),
                        )?);
                    }
                }
                name => {
                    if let Some(decoration) = grammar::decoration_named(name) {
                        found
                            .unpack(m, decoration, entry.value)
                            .map_err(|why| format!("has a `{name}` that {why}"))?;
                    }
                }
            }
        }
        Ok(found)
    }

    fn unpack(&mut self, m: &Module, decoration: &Enumerant, value: Attr) -> Result<(), String> {
        let is_record = |attr: &Attr| matches!(m.attr_kind(*attr), AttrKind::Dialect(..));
        let parameters = match m.attr_kind(value) {
            AttrKind::Unit => &[],
            AttrKind::Dialect(_, parameters) => &parameters[..],
            AttrKind::Array(records) if !records.is_empty() && records.iter().all(is_record) => {
                return records.iter().try_for_each(|&record| self.unpack(m, decoration, record));
            }
            _ => elements(m, &value),
        };
        let mut items = items::of_list(m, decoration.parameters(), parameters.iter().copied())?;
        items.insert(0, Item::Word(Kind::Decoration, decoration.value));
        self.decorations.push(items);
        Ok(())
    }
}
