//! Ops of unknown syntax. Their text is kept, with a hole wherever it refers to something outside itself.

use rustc_hash::{FxHashMap, FxHashSet};

use super::extent::{After, Head};
use super::lexer::{Brackets, Fault, Kind, Token};
use super::{Argument, Parser};
use crate::builtin::{self, Unparsed};
use crate::kept::{Hole, Skipped, Span};
use crate::*;

/// How many more results than the text has bytes its unknown ops may claim, since `%0:9999999` costs no text.
const SPARE_RESULTS: usize = 1 << 16;

/// An op that is being skipped.
struct Scan<'s> {
    skipped: Skipped,
    head: Head,
    /// Just past the last token taken.
    end: usize,
    after: After,
    /// For each bracket that is open: how many names were shadowed before it.
    brackets: Brackets<usize>,
    open_braces: usize,
    may_have_regions: bool,
    mentions: Vec<Attr>,
    /// The names that stand for no value outside the op, in the order of their first mention.
    locals: Vec<Local<'s>>,
    local_numbers: FxHashMap<&'s str, u32>,
    /// How many of them were mentioned before the last region that was parsed.
    settled_locals: usize,
    /// Names of values outside the op that it defines again, as one that is isolated from above may.
    shadowed: FxHashSet<&'s str>,
    shadow_order: Vec<&'s str>,
}

struct Local<'s> {
    name: &'s str,
    at: usize,
    is_in_braces: bool,
    /// The argument that it names, in a region that is parsed.
    argument: Option<Hole>,
}

impl<'s> Parser<'s> {
    /// The error for a valid op, in a form that its dialect does not support. [`ParseOptions::tolerant`] keeps the
    /// op as text instead, unless it is in a kernel. Return it before reading any region of the op.
    ///
    /// [`ParseOptions::tolerant`]: super::ParseOptions::tolerant
    #[cold]
    pub fn unsupported(&mut self, position: usize, message: &'static str) -> Error {
        if !self.options.tolerant {
            return self.error_at(position, message);
        }
        // Nobody sees this error, and to locate one takes time.
        self.refusal = Some((Loc::at(position), message));
        Error::new(Location::Unknown, message)
    }

    /// Makes `state` the op whose name is at `start`, without understanding it. It has so many `results`.
    #[inline(never)]
    pub(super) fn skip_op(&mut self, state: &mut OpState, start: usize, results: usize) -> Result<()> {
        let mut scan = self.start_scan(state, start, results)?;
        while let Some(arguments) = self.scan_to_region(&mut scan, state)? {
            state.add_region(self.unknown_region(&arguments)?);
        }
        self.finish_scan(scan, state)
    }

    #[inline(never)] // Keeps the frames of the recursion small, as do the others.
    fn start_scan(&mut self, state: &mut OpState, start: usize, results: usize) -> Result<Box<Scan<'s>>> {
        let refusal = self.refusal.take();
        self.unknown_results = self.unknown_results.saturating_add(results);
        if self.unknown_results > self.text.len() + SPARE_RESULTS {
            return Err(self.error_at(start, "this op has more results than the text could use"));
        }
        self.note_unknown_op();
        (self.at, self.current) = (start, (start, Unparsed::DEF.traits));
        let name = self.keyword_or_string()?;
        let name = self.m.name(&name);
        *state = OpState::new(Unparsed::DEF);
        state.set_attr(&mut self.m, builtin::NAME, name);
        (0..results).for_each(|_| state.push_result(0, Type::UNKNOWN));
        let end = self.lexer().token(start).map_err(|fault| self.fault(fault))?.end;
        let span = Span::new(start..end);
        Ok(Box::new(Scan {
            skipped: Skipped { span, holes: Vec::new(), mentions: Box::default(), symbol: None, refusal },
            head: Head::new(start, results > 0),
            end,
            after: After::Name,
            brackets: Brackets::new(),
            open_braces: 0,
            may_have_regions: false,
            mentions: Vec::new(),
            locals: Vec::new(),
            local_numbers: FxHashMap::default(),
            settled_locals: 0,
            shadowed: FxHashSet::default(),
            shadow_order: Vec::new(),
        }))
    }

    /// Lets the module say later what is wrong with an unknown op.
    pub(super) fn note_unknown_op(&mut self) {
        if self.m.kept.dialects.is_empty() {
            self.m.kept.dialects = self.registry.dialects().to_vec();
        }
    }

    #[cold]
    pub(super) fn fault(&self, (at, message): Fault) -> Error {
        self.error_at(at, message)
    }

    /// Goes on to the end of the op, or to a region that has to be parsed. Gives that region's arguments.
    #[inline(never)]
    fn scan_to_region(
        &mut self,
        scan: &mut Scan<'s>,
        state: &mut OpState,
    ) -> Result<Option<Vec<Argument<'s>>>> {
        let lexer = self.lexer();
        loop {
            let mut token = lexer.token(scan.end).map_err(|fault| self.fault(fault))?;
            if scan.brackets.is_empty() && self.ends_op(token, scan.after, &scan.head) {
                self.at = token.start;
                let is_cut_short = token.kind == Kind::End && scan.after.needs_more();
                return if is_cut_short { Err(self.expected("the rest of this op")) } else { Ok(None) };
            }
            if let Some(comment_end) = token.comment_end {
                scan.add_hole(scan.end, comment_end, Hole::Dropped);
            }
            match token.kind {
                Kind::Open(b'{') => {
                    if let Some(end) = self.region_with_kernel(token).map_err(|fault| self.fault(fault))? {
                        self.at = token.start;
                        let has_label = lexer.after(token).kind == Kind::Block;
                        return Ok(Some(scan.add_region(token.start..end, state.regions.len(), has_label)));
                    }
                    scan.may_have_regions |= self.opens_region(token) != Some(false);
                    scan.open_braces += 1;
                }
                Kind::Value => self.scan_value(scan, state, token),
                Kind::Block if scan.open_braces == 0 => {
                    self.at = token.start;
                    scan.add_hole(token.start, token.end, Hole::Successor(state.successors.len() as u32));
                    state.add_successors(&[self.successor()?]);
                }
                // Its alias may be defined only at the end of the file.
                Kind::Word if self.starts_location(token, scan.after) => {
                    let from = if token.starts_line { token.start } else { scan.end };
                    token = self.closing(lexer.after(token)).map_err(|fault| self.fault(fault))?;
                    scan.add_hole(from, token.end, Hole::Dropped);
                    (scan.end, scan.after) = (token.end, After::Item);
                    continue;
                }
                _ => self.scan_mention(scan, token)?,
            }
            let closed =
                scan.brackets.step(token, scan.shadow_order.len()).map_err(|fault| self.fault(fault))?;
            if let Some((_, shadowed)) = closed.filter(|_| token.kind == Kind::Close(b'}')) {
                scan.close_braces(shadowed);
            }
            (scan.end, scan.after) = (token.end, After::token(lexer, token));
        }
    }

    fn scan_mention(&mut self, scan: &mut Scan<'s>, token: Token) -> Result<()> {
        let Some(attr) = self.mention(self.lexer(), token)? else { return Ok(()) };
        scan.mentions.push(attr);
        if token.kind == Kind::Symbol && scan.brackets.is_empty() && scan.skipped.symbol.is_none() {
            scan.skipped.symbol = self.m.read_attr(attr).map(|def::SymbolRef(name)| name);
        }
        Ok(())
    }

    fn scan_value(&mut self, scan: &mut Scan<'s>, state: &mut OpState, token: Token) {
        if scan.open_braces > 0 && scan.after != After::Comma && self.starts_results(token) {
            self.shadow_results(scan, token);
        }
        let (name, number) = split_value(self.lexer().text(token));
        let outer = self.values.visible(name.into()).filter(|_| !scan.shadowed.contains(name));
        let hole = match outer.and_then(|values| values.get(number)) {
            Some(value) => add_operand(state, value),
            None => Hole::Local(scan.local(name, token.start)),
        };
        scan.add_hole(token.start, token.end, hole);
    }

    fn shadow_results(&self, scan: &mut Scan<'s>, first: Token) {
        let lexer = self.lexer();
        let tokens = std::iter::successors(Some(first), |&token| Some(lexer.after(token)));
        let names = tokens.take_while(|token| !matches!(token.kind, Kind::Joiner(b'=') | Kind::End));
        for token in names.filter(|token| token.kind == Kind::Value) {
            let (name, _) = split_value(lexer.text(token));
            if self.values.visible(name.into()).is_some() && scan.shadowed.insert(name) {
                scan.shadow_order.push(name);
            }
        }
    }

    /// Decides what the names are that stood for no value when they were met.
    #[inline(never)]
    fn finish_scan(&mut self, mut scan: Box<Scan<'s>>, state: &mut OpState) -> Result<()> {
        let number = self.m.kept.skipped.len();
        // Only regions and signatures bind names, so without either a name is that of a value further down.
        let binds_names = scan.may_have_regions
            || scan.locals.iter().any(|local| local.is_in_braces)
            || scan.skipped.symbol.is_some();
        // A definition can stand below a use that it dominates only where there are several blocks.
        let may_look_down = !scan.locals.is_empty() && self.blocks.iter().any(|labels| !labels.is_empty());
        for (index, (span, hole)) in scan.skipped.holes.iter_mut().enumerate() {
            let Hole::Local(local) = *hole else { continue };
            let (name, result) = split_value(&self.text[span.range()]);
            if let Some(argument) = scan.locals[local as usize].argument {
                *hole = argument;
            } else if !binds_names {
                *hole = add_operand(state, self.await_value(name, result, span.range().start));
            } else if may_look_down {
                self.values.await_guess(name, result, (number, index));
            }
        }
        let Scan { skipped, head, end, mentions, .. } = *scan;
        self.m.kept.skipped.push(Skipped {
            span: Span::new(head.start..end),
            mentions: mentions.into(),
            ..skipped
        });
        state.set_attr(&mut self.m, builtin::TEXT, number as u32);
        Ok(())
    }
}

impl<'s> Scan<'s> {
    fn add_hole(&mut self, start: usize, end: usize, hole: Hole) {
        self.skipped.holes.push((Span::new(start..end), hole));
    }

    fn local(&mut self, name: &'s str, at: usize) -> u32 {
        let number = *self.local_numbers.entry(name).or_insert_with(|| {
            self.locals.push(Local { name, at, is_in_braces: false, argument: None });
            self.locals.len() as u32 - 1
        });
        self.locals[number as usize].is_in_braces |= self.open_braces > 0;
        number
    }

    fn close_braces(&mut self, shadowed: usize) {
        self.open_braces -= 1;
        for name in self.shadow_order.drain(shadowed..) {
            self.shadowed.remove(name);
        }
    }

    /// Passes over a region that is to be parsed. Unless it has a label, the names that the text before it binds,
    /// and that no earlier braces used, are its arguments.
    fn add_region(
        &mut self,
        text: std::ops::Range<usize>,
        region: usize,
        has_label: bool,
    ) -> Vec<Argument<'s>> {
        let (region, mut arguments) = (region as u32, Vec::new());
        if !has_label {
            for local in self.locals[self.settled_locals..].iter_mut().filter(|local| !local.is_in_braces) {
                local.argument = Some(Hole::Argument { region, index: arguments.len() as u32 });
                arguments.push(Argument { name: local.name, at: local.at, ty: Type::UNKNOWN });
            }
            self.settled_locals = self.locals.len();
        }
        self.add_hole(text.start, text.end, Hole::Region { region, is_bound: !arguments.is_empty() });
        (self.end, self.after, self.may_have_regions) = (text.end, After::Item, true);
        arguments
    }
}

fn add_operand(state: &mut OpState, value: Value) -> Hole {
    state.push_operand(0, value);
    Hole::Operand(state.all_operands().len() as u32 - 1)
}

/// The name and the result number in `%name#1`.
fn split_value(text: &str) -> (&str, usize) {
    let (name, number) = text[1..].split_once('#').unwrap_or((&text[1..], "0"));
    (name, number.parse().unwrap_or(usize::MAX))
}
