//! Spells each of a dialect's types once, before a whole module is written, and gives the long ones aliases.
//!
//! Types share their parts, so without aliases their text could be vastly larger than the module.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::Printer;
use crate::def::TypeDef;
use crate::*;

/// The longest text of a type that has no alias: if aliases were asked for, and if not.
const SHORT: usize = 72;
const LONG: usize = 4096;
/// MLIR wants each type of a cycle spelled out along every path to it. That is given up past this many bytes for one
/// type, or this many types on all paths together.
const LONGEST_CYCLE: usize = 1 << 16;
const MOST_STEPS: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Aliases {
    /// By type: its text, or its alias.
    texts: Vec<Option<Box<[u8]>>>,
    /// Present while types are being spelled.
    definitions: Option<Vec<u8>>,
    count: usize,
    /// The types that are being written, outermost first.
    open: Vec<Type>,
    /// The position there of the outermost one that the innermost has led back to.
    reach: Cell<usize>,
    /// The types that have led back to one that is still open.
    unclosed: Vec<Type>,
    /// Types that lead to each other have the same entry, which is one of them.
    cycles: FxHashMap<Type, Type>,
    steps: usize,
    is_tangled: bool,
}

impl Aliases {
    /// The text of `ty`, unless it spells out a body that is being written: MLIR refuses a body inside itself.
    fn text_here(&self, m: &Module, ty: Type) -> Option<&[u8]> {
        let text = self.texts.get(ty.index())?.as_deref()?;
        let cycle = |ty: &Type| self.cycles.get(ty);
        let mut around =
            self.open.iter().rev().take_while(|open| cycle(open).is_some_and(|c| Some(c) == cycle(&ty)));
        (self.is_tangled || !around.any(|&open| m.type_body(open).is_some())).then_some(text)
    }

    /// Records that the unclosed types from `first` on are in a cycle with `ty`.
    fn close_cycle(&mut self, ty: Type, first: usize) {
        if first < self.unclosed.len() {
            self.cycles.extend(self.unclosed.drain(first..).chain([ty]).map(|member| (member, ty)));
        }
    }
}

/// A number for aliases to count from, such that none gets the name of one that kept text uses.
fn first_free_number(m: &Module) -> usize {
    let names = m.kept.aliases.iter().filter_map(|&(name, _)| m.str(name).strip_prefix('!'));
    let numbers = names.filter_map(|name| name.rsplit_once('_')?.1.parse::<u32>().ok());
    numbers.max().map_or(0, |last| (last as usize).saturating_add(1))
}

impl Printer<'_> {
    /// Writes the definitions of the aliases.
    pub(super) fn define_aliases(&mut self) {
        self.aliases.texts = vec![None; self.m.type_bound()];
        self.aliases.definitions = Some(std::mem::take(&mut self.out));
        self.aliases.count = first_free_number(self.m);
        for ty in (0..self.m.type_bound()).map(Type::at) {
            if let TypeKind::Dialect(def, _) = self.m.type_kind(ty) {
                self.dialect_type(ty, def);
                self.out.clear();
            }
        }
        self.out = self.aliases.definitions.take().unwrap_or_default();
    }

    pub(super) fn dialect_type(&mut self, ty: Type, def: &TypeDef) {
        if let Some(text) = self.aliases.text_here(self.m, ty) {
            return self.out.extend_from_slice(text);
        }
        let (start, level, unclosed) = (self.out.len(), self.aliases.open.len(), self.aliases.unclosed.len());
        let outer_reach = self.aliases.reach.replace(usize::MAX);
        self.text("!");
        self.text(def.name);
        self.aliases.open.push(ty);
        (def.print)(ty, self);
        self.aliases.open.pop();

        // The text of a type that leads back to an open one holds only inside that one.
        let aliases = &mut self.aliases;
        let is_closed = aliases.reach.get() >= level;
        aliases.reach.set(aliases.reach.get().min(outer_reach));
        if is_closed {
            aliases.close_cycle(ty, unclosed);
        } else {
            aliases.unclosed.push(ty);
            aliases.steps += 1;
            aliases.is_tangled |= self.out.len() > LONGEST_CYCLE || aliases.steps > MOST_STEPS;
        }
        if aliases.definitions.is_some() && (is_closed || (aliases.is_tangled && !aliases.open.contains(&ty)))
        {
            self.remember(ty, def, start);
        }
    }

    /// Keeps the text from `start` on as that of `ty`, or replaces it by an alias.
    fn remember(&mut self, ty: Type, def: &TypeDef, start: usize) {
        let (m, aliases) = (self.m, &mut self.aliases);
        let is_long = self.out.len() - start > if self.options.aliases { SHORT } else { LONG };
        if is_long || (aliases.is_tangled && m.type_body(ty).is_some()) {
            let own_name = m.type_params(ty, def).and_then(|parameters| m.as_str(*parameters.first()?));
            let stem = own_name.filter(|name| name.starts_with(|c: char| c.is_ascii_alphabetic()));
            let stem = stem.or(def.name.rsplit('.').next()).unwrap_or_default();
            let alias =
                format!("!{}_{}", stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_"), aliases.count);
            aliases.count += 1;
            let definition = [alias.as_bytes(), b" = ", &self.out[start..], b"\n"].concat();
            aliases.definitions.get_or_insert_default().extend(definition);
            self.out.splice(start.., alias.bytes());
        }
        aliases.texts[ty.index()] = Some(self.out[start..].into());
    }

    /// Whether the dialect type that is being written is inside itself, where its body must not be written again.
    pub fn is_recursing(&self) -> bool {
        let Aliases { open, reach, .. } = &self.aliases;
        let outer =
            open.split_last().and_then(|(innermost, outer)| outer.iter().position(|ty| ty == innermost));
        outer.inspect(|&level| reach.set(reach.get().min(level))).is_some()
    }
}
