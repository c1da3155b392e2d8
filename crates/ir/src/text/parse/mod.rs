//! The parser: recursive descent straight over the bytes, with no token stream.
//!
//! Between calls the position is always at the start of a token. Recursion is bounded by the module's nesting
//! limit, and what aliases expand to by [`ALIAS_EXPANSION_LIMIT`].

mod affine;
mod attrs;
mod dense;
mod extent;
mod lexer;
mod lines;
mod locations;
mod names;
mod opaque;
mod ops;
mod regions;
mod resources;
mod scope;
mod settle;
mod tokens;
mod types;
mod unparsed;

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(crate) use dense::read_list;
pub use regions::Argument;

use crate::location::Source;
use crate::*;

/// How many bytes of text one alias may stand for, beyond the size of the file.
const ALIAS_EXPANSION_LIMIT: usize = 1 << 20;

/// How to read a text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ParseOptions {
    /// Accept generic ops, types and attributes of dialects that the registry lacks, wherever they stand.
    pub allow_unregistered: bool,
    /// Accept any type or attribute that the registry lacks, and outside [kernels](Dialect::with_kernels) any such op,
    /// as a [`builtin::Unparsed`] or, if it is generic, a [`builtin::Unregistered`]. A constant that cannot be read,
    /// or whose resource the text lacks, stays [`Undecoded`](AttrKind::Undecoded).
    pub tolerant: bool,
    /// Leave resources and long `dense` literals [`Undecoded`](AttrKind::Undecoded), in the ops that
    /// [allow it](Traits::DEFERS_CONSTANTS). A resource that the text lacks is then an error only when it is decoded.
    pub defer_constants: bool,
    /// Wrap the ops in a `builtin.module` unless they are one. If not, the text must hold one op, the root.
    pub implicit_module: bool,
    /// See [`Module::nesting_limit`].
    pub nesting_limit: usize,
    /// The number of the text's first line, where it is a piece of a file.
    pub first_line: u32,
}

impl Default for ParseOptions {
    fn default() -> Self {
        Self {
            allow_unregistered: false,
            tolerant: false,
            defer_constants: false,
            implicit_module: true,
            nesting_limit: Module::DEFAULT_NESTING_LIMIT,
            first_line: 1,
        }
    }
}

impl Registry {
    /// Reads and verifies a module. `file` is the name that errors give.
    pub fn parse(&self, file: &str, text: impl Into<String>) -> Result<Module> {
        self.parse_with(file, text, &ParseOptions::default())
    }

    /// As [`parse`](Self::parse), with options.
    pub fn parse_with(&self, file: &str, text: impl Into<String>, options: &ParseOptions) -> Result<Module> {
        let source = Source::new(file, Some(text.into()), options.first_line);
        let mut m = Module::new();
        m.set_nesting_limit(options.nesting_limit);
        m.reserve(expected_ops(source.text.as_deref().unwrap_or_default()));
        m.locations.source = Some(Arc::clone(&source));
        m.kept.source = Some(Arc::clone(&source));
        let parser = Parser::new(m, self, source.text.as_deref().unwrap_or_default(), options);
        let module = parser.file().map_err(|error| error.with_kind(DiagnosticKind::Syntax))?;
        module.verify()?;
        Ok(module)
    }
}

/// A few more ops than `text` is likely to have. More room would spread a module over more huge pages.
fn expected_ops(text: &str) -> usize {
    const PIECE_BYTES: usize = 1 << 20;
    const BYTES_PER_OP: std::ops::Range<usize> = 24..1024;
    let lines =
        |piece: &[u8]| memchr::memchr_iter(b'\n', piece).count().min(piece.len() / BYTES_PER_OP.start);
    let mut total = 0;
    for count in text.as_bytes().chunks(PIECE_BYTES).map(lines) {
        total += count;
        // Lines that long are weights, which may go on for gigabytes.
        if count < PIECE_BYTES / BYTES_PER_OP.end {
            break;
        }
    }
    total + total / 8
}

/// Reads text into a module.
pub struct Parser<'s> {
    /// The module so far, in which to intern types and attributes.
    pub m: Module,
    registry: &'s Registry,
    options: &'s ParseOptions,
    text: &'s str,
    at: usize,
    depth: usize,
    /// The greatest depth reached, and the bytes that aliases stood for, since the last alias definition began.
    expansion: Expansion,
    type_aliases: FxHashMap<&'s str, (Type, Expansion)>,
    attr_aliases: FxHashMap<&'s str, (Attr, Expansion)>,
    /// Ops whose location is an alias that is defined further down.
    pending_locations: Vec<(Op, &'s str, usize)>,
    /// The aliases that kept text has named, with their sigils, by where they are defined.
    kept_aliases: BTreeMap<usize, (Name, Attr)>,
    has_sought_resources: bool,
    values: scope::ValueScope<'s>,
    blocks: Vec<scope::BlockScope<'s>>,
    lines: lines::Lines,
    /// Where the op that is being parsed starts, and its traits.
    current: (usize, Traits),
    survey: extent::Survey,
    /// What the current op has just given to [`unsupported`](Self::unsupported).
    refusal: Option<(Loc, &'static str)>,
    /// How many results skipped ops have had.
    unknown_results: usize,
    /// Names in skipped text, each with a value of that name from further down.
    guesses: Vec<(scope::HoleId, Value)>,
}

#[derive(Clone, Copy, Default)]
struct Expansion {
    depth: usize,
    bytes: usize,
    /// Where the definition starts.
    start: usize,
}

impl<'s> Parser<'s> {
    fn new(m: Module, registry: &'s Registry, text: &'s str, options: &'s ParseOptions) -> Self {
        Self {
            m,
            registry,
            options,
            text,
            at: text.len() - text.trim_start_matches('\u{feff}').len(),
            depth: 0,
            expansion: Expansion::default(),
            type_aliases: FxHashMap::default(),
            attr_aliases: FxHashMap::default(),
            pending_locations: Vec::new(),
            kept_aliases: BTreeMap::new(),
            has_sought_resources: false,
            values: scope::ValueScope::default(),
            blocks: vec![scope::BlockScope::default()],
            lines: lines::Lines::for_text(text),
            current: (0, Traits::empty()),
            survey: extent::Survey::default(),
            refusal: None,
            unknown_results: 0,
            guesses: Vec::new(),
        }
    }

    fn file(mut self) -> Result<Module> {
        if self.text.len() >= Loc::STATED as usize - 1 {
            return Err(self.error("the text is 2 GiB or more, which is past the limit"));
        }
        let root = self.m.root();
        self.m.set_loc(root, Loc::at(0));
        let top = self.m.builder().cursor;
        self.advance(0);
        while self.at < self.text.len() {
            match self.byte() {
                b'!' | b'#' => self.alias_definition()?,
                b'{' if self.peek("{-#") => self.resource_section()?,
                _ => self.operation(top)?,
            }
        }
        self.check_values_defined()?;
        self.close_block_scope()?;
        self.resolve_locations()?;
        self.settle_unknown_ops()?;
        self.m.kept.aliases = self.kept_aliases.values().copied().collect();

        let only = top.previous(&self.m).filter(|&last| self.m.prev_op(last).is_none());
        match only {
            Some(op) if !self.options.implicit_module || self.m.is::<builtin::ModuleOp>(op) => {
                self.m.set_root(op)
            }
            _ if self.options.implicit_module => {}
            _ => {
                return Err(self.error_at(0, "without an implicit module, the text must hold exactly one op"));
            }
        }
        Ok(self.m)
    }

    fn alias_definition(&mut self) -> Result<()> {
        let (start, is_type) = (self.at, self.byte() == b'!');
        let name = self.sigil_name()?;
        self.expect("=")?;
        (self.expansion, self.current) = (Expansion::default(), (start, Traits::empty()));
        let repeated = if is_type {
            let ty = self.ty()?;
            self.type_aliases.insert(name, (ty, self.finish_alias(start)?)).is_some()
        } else {
            let attr = self.attribute()?;
            self.attr_aliases.insert(name, (attr, self.finish_alias(start)?)).is_some()
        };
        if repeated {
            Err(self.error_at(start, format!("the alias `{name}` is defined twice")))
        } else {
            Ok(())
        }
    }

    fn finish_alias(&self, start: usize) -> Result<Expansion> {
        let bytes = self.expansion.bytes.saturating_add(self.at - start);
        if bytes > ALIAS_EXPANSION_LIMIT + self.text.len() {
            return Err(
                self.error_at(start, "this alias expands to over 1 MiB more than the whole file holds")
            );
        }
        Ok(Expansion { bytes, start, ..self.expansion })
    }

    fn use_alias(&mut self, expansion: Expansion) -> Result<()> {
        self.expansion.bytes = self.expansion.bytes.saturating_add(expansion.bytes);
        self.reach_depth(self.depth + expansion.depth.saturating_sub(1))
    }

    #[inline]
    fn reach_depth(&mut self, depth: usize) -> Result<()> {
        self.expansion.depth = self.expansion.depth.max(depth);
        if depth > self.options.nesting_limit { Err(self.too_deep()) } else { Ok(()) }
    }

    #[cold]
    fn too_deep(&self) -> Error {
        self.error(format!(
            "this is nested more than {} deep, which is the limit",
            self.options.nesting_limit
        ))
    }

    /// Runs `parse` one level deeper. Syntax that recurses without reading a type, attribute or region needs it.
    #[inline]
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.reach_depth(self.depth + 1)?;
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// The offset of the next token, for [`error_at`](Self::error_at).
    pub fn position(&self) -> usize {
        self.at
    }

    /// The offset of the name of the op that is being read.
    pub fn op_position(&self) -> usize {
        self.current.0
    }

    /// An error at the next token.
    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Error {
        self.error_at(self.at, message)
    }

    /// An error at an earlier [`position`](Self::position).
    #[cold]
    pub fn error_at(&self, position: usize, message: impl Into<String>) -> Error {
        // At the end of the text, the last line that has something on it says more than an empty one.
        self.m.error_at(Loc::at(position.min(self.text.trim_end().len())), message)
    }

    /// The error "expected `what`" at the next token.
    #[cold]
    pub fn expected(&self, what: impl std::fmt::Display) -> Error {
        let ending = if self.at < self.text.len() { "" } else { ", but the text ends" };
        self.error(format!("expected {what}{ending}"))
    }
}
