//! Pipelines as text: `builtin.module(cse, gpu.module(canonicalize{option=1}))`.

use spvlower_ir::{Module, Result};

use super::options::{Nesting, usage_error};
use super::{PassInfo, PassManager};

impl PassManager {
    /// Reads a pipeline of `passes`. An anchor around the whole text names the root.
    pub fn parse(text: &str, passes: &[PassInfo]) -> Result<Self> {
        let mut reader = Reader { rest: text.trim(), passes };
        let mut pipeline = reader.pipeline(0)?;
        if !reader.rest.is_empty() {
            return Err(reader.expected("`,`"));
        }
        Ok(match &mut pipeline.steps[..] {
            [super::Step::Nested(_, inner)] if names_root(text) => std::mem::take(inner),
            _ => pipeline,
        })
    }
}

fn names_root(text: &str) -> bool {
    matches!(text.split('(').next().map(str::trim), Some("builtin.module" | "any"))
}

struct Reader<'t> {
    rest: &'t str,
    passes: &'t [PassInfo],
}

impl<'t> Reader<'t> {
    fn eat(&mut self, token: char) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn take_until(&mut self, is_end: impl FnMut(char) -> bool) -> &'t str {
        let (taken, rest) = self.rest.split_at(self.rest.find(is_end).unwrap_or(self.rest.len()));
        self.rest = rest.trim_start();
        taken
    }

    fn expected(&self, what: &str) -> spvlower_ir::Error {
        let shown = &self.rest[..self.rest.floor_char_boundary(40)];
        usage_error(format!("expected {what} in the pipeline, before `{}`", shown.escape_debug()))
    }

    fn pipeline(&mut self, depth: usize) -> Result<PassManager> {
        let mut pipeline = PassManager::new();
        while !self.rest.is_empty() && !self.rest.starts_with(')') {
            let name = self.take_until(|c| c.is_whitespace() || ",(){}".contains(c));
            pipeline = if name.is_empty() {
                return Err(self.expected("the name of a pass"));
            } else if self.eat('(') {
                pipeline.nest(name, self.nested(depth + 1)?)
            } else {
                pipeline.then(PassInfo::find(self.passes, name)?.create(self.options()?)?)
            };
            if !self.eat(',') {
                break;
            }
        }
        Ok(pipeline)
    }

    fn nested(&mut self, depth: usize) -> Result<PassManager> {
        if depth > Module::DEFAULT_NESTING_LIMIT {
            return Err(self.expected("less nesting"));
        }
        let inner = self.pipeline(depth)?;
        if self.eat(')') { Ok(inner) } else { Err(self.expected("`)`")) }
    }

    fn options(&mut self) -> Result<&'t str> {
        if !self.eat('{') {
            return Ok("");
        }
        let mut nesting = Nesting::default();
        nesting.is_outside_after('{');
        let options = self.take_until(|c| nesting.is_outside_after(c));
        if self.eat('}') { Ok(options) } else { Err(self.expected("`}`")) }
    }
}
