//! The binary so far. It holds no id of a module, so that several can be written to it.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::needs::Narrow;
use super::section::{Section, string};
use super::{GENERATOR, Id, MAGIC, Written};
use crate::requirements::Requirements;
use crate::{Opcode, Target, Vce};

/// SPIR-V's universal limit on the bound of ids.
const MOST_IDS: Id = 4_194_303;

#[derive(Default)]
pub(super) struct Output {
    /// Absent if the module states them.
    pub requirements: Option<Requirements>,
    pub narrow: Narrow,
    pub entry_point_count: usize,
    pub bound: Id,
    /// The declarations that are known by their words alone.
    pub shared: FxHashMap<SmallVec<[u32; 8]>, Id>,
    /// The scalar constants, by the id of their type and their bits.
    pub scalars: FxHashMap<(Id, u64), Id>,
    /// The structs that a variable has made a `Block`.
    pub blocks: FxHashSet<Id>,

    // The sections that follow the capabilities and extensions, in the order of the binary.
    pub imports: Section,
    pub model: Section,
    pub entry_points: Section,
    pub modes: Section,
    pub sources: Section,
    pub names: Section,
    pub processes: Section,
    pub decorations: Section,
    pub globals: Section,
    pub prototypes: Section,
    pub functions: Section,
    /// Instructions that belong after all functions, such as graphs.
    pub trailer: Section,
}

impl Output {
    /// One with room for about so many ops.
    pub fn new(target: Option<&Target>, ops: usize) -> Self {
        Self {
            requirements: target.map(Requirements::new),
            bound: 1,
            shared: FxHashMap::with_capacity_and_hasher(28, Default::default()),
            decorations: Section::with_capacity(256),
            globals: Section::with_capacity(256),
            functions: Section::with_capacity(4 * ops),
            ..Self::default()
        }
    }

    pub fn assemble(self, vce: &Vce, is_for_target: bool) -> Written<Vec<u32>> {
        if self.bound > MOST_IDS && is_for_target {
            return Err(format!("it has {} ids, and SPIR-V's limit is {MOST_IDS}", self.bound));
        }
        let version = 1 << 16 | u32::from(vce.version.minor()) << 8;
        let mut head = Section::with_capacity(64 + self.decorations.0.len() + self.globals.0.len());
        head.0.extend([MAGIC, version, GENERATOR, self.bound, 0]);
        for &capability in &vce.capabilities {
            head.put(Opcode::Capability, &[capability as u32]);
        }
        for extension in &vce.extensions {
            head.put_parts(Opcode::Extension as u16, &[&string(extension.as_bytes())?])?;
        }
        let before = [self.imports, self.model, self.entry_points, self.modes, self.sources, self.names];
        let before =
            before.into_iter().chain([self.processes, self.decorations, self.globals, self.prototypes]);
        before.for_each(|section| head.0.extend(section.0));
        // The functions are most of a binary, so they stay in the memory that they have.
        let mut words = self.functions.0;
        words.splice(0..0, head.0);
        words.extend(self.trailer.0);
        Ok(words)
    }
}
