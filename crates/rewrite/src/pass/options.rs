//! Passes by name, and their options as text.

use std::fmt::Display;
use std::str::FromStr;

use spvlower_ir::{Error, Location, Result};

use super::Pass;

pub(super) fn usage_error(message: String) -> Error {
    Error::new(Location::Unknown, message)
}

/// How to make a pass from its name and options.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PassInfo {
    /// Its name in pipelines and as a flag.
    pub name: &'static str,
    /// One line for `--help`.
    pub summary: &'static str,
    /// Its options, each with a line for `--help`.
    pub options: &'static [(&'static str, &'static str)],
    create: fn(&PassOptions<'_>) -> Result<Box<dyn Pass>>,
}

impl PassInfo {
    /// A pass with no options.
    pub const fn new(
        name: &'static str,
        summary: &'static str,
        create: fn(&PassOptions<'_>) -> Result<Box<dyn Pass>>,
    ) -> Self {
        Self { name, summary, options: &[], create }
    }

    /// Lists the options that it takes. Any other is an error.
    #[must_use]
    pub const fn with_options(self, options: &'static [(&'static str, &'static str)]) -> Self {
        Self { options, ..self }
    }

    /// The pass called `name` among `passes`. The error suggests the nearest name.
    pub fn find<'p>(passes: &'p [PassInfo], name: &str) -> Result<&'p PassInfo> {
        passes.iter().find(|pass| pass.name == name).ok_or_else(|| {
            let hint = suggestion(name, passes.iter().map(|pass| pass.name));
            usage_error(format!("there is no pass called `{}`{hint}", name.escape_debug()))
        })
    }

    /// Makes the pass. `options` are as in `name=value other=value flag`.
    pub fn create(&self, options: &str) -> Result<Box<dyn Pass>> {
        let options = PassOptions::parse(self.name, options);
        let known = self.options.iter().map(|&(name, _)| name);
        if let Some((unknown, _)) =
            options.given.iter().find(|(name, _)| !known.clone().any(|each| each == *name))
        {
            let hint = suggestion(unknown, known);
            return Err(usage_error(format!(
                "`{}` has no option `{}`{hint}",
                self.name,
                unknown.escape_debug()
            )));
        }
        (self.create)(&options)
    }
}

fn suggestion<'n>(name: &str, known: impl Iterator<Item = &'n str>) -> String {
    let nearest = known.map(|each| (strsim::osa_distance(each, name), each)).min();
    let near_enough = nearest.filter(|&(distance, each)| distance <= each.len().div_ceil(3));
    near_enough.map_or_else(String::new, |(_, each)| format!("; did you mean `{each}`?"))
}

/// `text` without the quotes or braces around it.
fn unwrapped(text: &str) -> &str {
    let inside = |(open, close)| text.strip_prefix(open)?.strip_suffix(close);
    [('"', '"'), ('\'', '\''), ('{', '}')].into_iter().find_map(inside).unwrap_or(text)
}

/// Follows the quotes and braces of a text, inside which nothing separates options.
#[derive(Default)]
pub(super) struct Nesting {
    quote: Option<char>,
    braces: isize,
}

impl Nesting {
    pub fn is_outside_after(&mut self, c: char) -> bool {
        match (self.quote, c) {
            (Some(quote), _) => self.quote = Some(quote).filter(|_| c != quote),
            (None, '"' | '\'') => self.quote = Some(c),
            (None, _) => self.braces += isize::from(c == '{') - isize::from(c == '}'),
        }
        self.quote.is_none() && self.braces == 0
    }
}

/// The options that a pass was given.
#[derive(Clone, Debug)]
pub struct PassOptions<'t> {
    pass: &'static str,
    given: Vec<(&'t str, &'t str)>,
}

impl<'t> PassOptions<'t> {
    fn parse(pass: &'static str, text: &'t str) -> Self {
        let pair = |option: &'t str| {
            let (name, value) = option.split_once('=').unwrap_or((option, "true"));
            (name, unwrapped(value))
        };
        let mut nesting = Nesting::default();
        let is_separator = |c: char| nesting.is_outside_after(c) && c.is_whitespace();
        let options = unwrapped(text.trim()).split(is_separator).filter(|option| !option.is_empty());
        Self { pass, given: options.map(pair).collect() }
    }

    /// The option called `name`, if it was given. One that was given with no value is `true`.
    pub fn get<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>> {
        let Some(&(_, text)) = self.given.iter().rfind(|&&(each, _)| each == name) else { return Ok(None) };
        // As a truth value, 1 and 0 are also in use.
        let synonym =
            || [("1", "true"), ("0", "false")].into_iter().find(|pair| pair.0 == text)?.1.parse().ok();
        text.parse().or_else(|problem| synonym().ok_or(problem)).map(Some).map_err(|problem| {
            usage_error(format!("`{}` cannot take `{name}={}`: {problem}", self.pass, text.escape_debug()))
        })
    }
}
