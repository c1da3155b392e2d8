//! The printer. Text gathers in a buffer, which goes to a writer in pieces if there is one.

mod affine;
mod aliases;
mod attrs;
mod kept;
mod names;
mod ops;
mod part;
mod short;
mod templates;
mod types;

use std::{fmt, io};

use crate::memo::Memo;
use crate::text::{continues_identifier, starts_identifier};
use crate::*;

/// How to write a module.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PrintOptions {
    /// Write every op in the generic form.
    pub generic: bool,
    /// Write each op's location.
    pub locations: bool,
    /// Give aliases to a dialect's types that are longer than a line. Very long ones always have them.
    pub aliases: bool,
}

/// Writes a module as text.
pub struct Printer<'m> {
    /// The module.
    pub m: &'m Module,
    options: PrintOptions,
    out: Vec<u8>,
    sink: Option<(&'m mut dyn io::Write, io::Result<()>)>,
    /// Types and attributes are cut short once the buffer is this long.
    limit: usize,
    indent: usize,
    names: names::Names,
    /// By block: its number in its region.
    block_numbers: Vec<u32>,
    aliases: aliases::Aliases,
    templates: templates::Templates,
    /// The ops whose fields were found sound.
    sound: Memo<()>,
    /// If only some ops of the root are to be written: those, until they have been, and then where their text ends.
    part: Option<&'m [Op]>,
    part_end: Option<usize>,
}

/// The longest type or attribute that a message spells out.
const SHOWN_BYTES: usize = 200;

/// Text.
impl Module {
    /// Writes `op` and everything under it.
    pub fn write_text(&self, op: Op, options: PrintOptions, writer: &mut dyn io::Write) -> io::Result<()> {
        let mut p = Printer::new(self, options);
        p.sink = Some((writer, Ok(())));
        p.operation(op);
        p.flush();
        p.sink.map_or(Ok(()), |(_, outcome)| outcome)
    }

    /// `op` and everything under it, as text.
    pub fn to_text(&self, op: Op, options: PrintOptions) -> String {
        let mut p = Printer::new(self, options);
        p.operation(op);
        p.into_text()
    }

    /// A type for a message, cut short if it is long.
    pub fn show_type(&self, ty: Type) -> String {
        self.show(|p| p.ty(ty))
    }

    /// Types for a message, with commas between them.
    pub fn show_types(&self, types: &[Type]) -> String {
        self.show(|p| p.types(types))
    }

    /// An attribute for a message, cut short if it is long.
    pub fn show_attr(&self, attr: Attr) -> String {
        self.show(|p| p.attribute(attr))
    }

    fn show(&self, print: impl FnOnce(&mut Printer<'_>)) -> String {
        let mut p = Printer { limit: SHOWN_BYTES, ..Printer::new(self, PrintOptions::default()) };
        print(&mut p);
        let mut text = p.into_text();
        if text.len() > SHOWN_BYTES {
            text.replace_range(text.floor_char_boundary(SHOWN_BYTES).., "...");
        }
        text
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_text(self.root(), PrintOptions::default()))
    }
}

impl<'m> Printer<'m> {
    fn new(m: &'m Module, options: PrintOptions) -> Self {
        Self {
            m,
            options,
            out: Vec::new(),
            sink: None,
            limit: usize::MAX,
            indent: 0,
            names: names::Names::default(),
            block_numbers: Vec::new(),
            aliases: aliases::Aliases::default(),
            templates: templates::Templates::default(),
            sound: Memo::default(),
            part: None,
            part_end: None,
        }
    }

    fn into_text(self) -> String {
        String::from_utf8(self.out).expect("only whole characters are written")
    }

    fn is_full(&self) -> bool {
        self.out.len() > self.limit
    }

    fn flush(&mut self) {
        self.flush_first(self.out.len());
    }

    fn flush_first(&mut self, bytes: usize) {
        if let Some((writer, outcome)) = &mut self.sink {
            if outcome.is_ok() {
                *outcome = writer.write_all(&self.out[..bytes]);
            }
            self.out.drain(..bytes);
        }
    }

    /// Text as it is.
    #[inline]
    pub fn text(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    /// An integer.
    #[inline]
    pub fn integer(&mut self, value: impl itoa::Integer) {
        self.text(itoa::Buffer::new().format(value));
    }

    /// An integer, or `?` for [`DYNAMIC`].
    pub fn integer_or_dynamic(&mut self, value: i64) {
        if value == DYNAMIC { self.text("?") } else { self.integer(value) }
    }

    /// A string literal. Whatever is not printable ASCII is escaped.
    pub fn string(&mut self, bytes: impl AsRef<[u8]>) {
        self.text("\"");
        for &byte in bytes.as_ref() {
            match byte {
                b'\\' => self.text("\\\\"),
                b' '..=b'~' if byte != b'"' => self.out.push(byte),
                _ => self.display(format_args!("\\{byte:02X}")),
            }
        }
        self.text("\"");
    }

    /// Anything that can be displayed.
    pub fn display(&mut self, value: impl fmt::Display) {
        // Writing to a vector cannot fail.
        let _ = io::Write::write_fmt(&mut self.out, format_args!("{value}"));
    }

    /// A bare identifier where `text` is one, and else a string.
    pub fn keyword_or_string(&mut self, text: &str) {
        let is_bare =
            text.bytes().next().is_some_and(starts_identifier) && text.bytes().all(continues_identifier);
        if is_bare { self.text(text) } else { self.string(text) }
    }

    /// `@name`
    pub fn symbol(&mut self, name: Name) {
        self.text("@");
        self.keyword_or_string(self.m.str(name));
    }

    /// Items with commas between them.
    #[inline]
    pub fn separated<T>(&mut self, items: impl IntoIterator<Item = T>, mut item: impl FnMut(&mut Self, T)) {
        for (index, each) in items.into_iter().enumerate() {
            if self.is_full() {
                break;
            } else if index > 0 {
                self.text(", ");
            }
            item(self, each);
        }
    }

    /// `open`, items with commas between them, and `close`.
    #[inline]
    pub fn list<T>(
        &mut self,
        open: &str,
        items: impl IntoIterator<Item = T>,
        close: &str,
        item: impl FnMut(&mut Self, T),
    ) {
        self.text(open);
        self.separated(items, item);
        self.text(close);
    }

    /// A line break, and the indentation of the current op.
    #[inline]
    pub fn newline(&mut self) {
        // Past this depth, more indentation would make the text grow as the square of the nesting.
        const DEEPEST: &[u8; 63] = b"\n                                                              ";
        short::append_prefix(&mut self.out, DEEPEST, 1 + 2 * self.indent);
    }
}
