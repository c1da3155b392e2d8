//! The `builtin` dialect.

use crate::def::{Directive, Rule, Symbol};
use crate::{Dialect, Name, Verdict, Verifier, op};

/// The dialect.
pub static DIALECT: Dialect =
    Dialect::new("builtin", &[ModuleOp::DEF, UnrealizedCast::DEF]).with_bare_names();

/// The attribute in which an unknown op keeps its name.
pub(crate) const NAME: &str = "<name>";
/// The attribute by which an [`Unparsed`] finds its text.
pub(crate) const TEXT: &str = "<text>";

op! {
    /// A container of symbols.
    pub ModuleOp = "builtin.module" {
        options: [sym_name: Symbol, sym_visibility: Name],
        regions: [body: One],
        traits: [ISOLATED, SYMBOL, SYMBOL_TABLE, GRAPH, SINGLE_BLOCK, NO_TERMINATOR],
        format: "($sym_name^)? custom<Properties>() attr-dict-with-keyword $body",
        directives: [Directive::PROPERTIES],
        verify: verify_module,
    }

    /// Stands between converted and unconverted ops, until a later conversion makes it needless.
    pub UnrealizedCast = "builtin.unrealized_conversion_cast" {
        operands: [inputs: Many(Rule::Any)],
        results: [outputs: Many(Rule::Any)],
        traits: [PURE, UNIFORM],
        view: inputs(Within),
        format: "($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict",
    }

    /// An op that no dialect declares. It is written in the generic form, and assumed to have any effect.
    pub Unregistered = "builtin.unregistered" {
        operands: [inputs: Many(Rule::Any)],
        results: [outputs: Many(Rule::Any)],
        attrs: [name as "<name>": Name],
        options: [properties as "<properties>": crate::Attr],
        regions: [bodies: Many],
        successors: [destinations: Many],
        traits: [GRAPH, NO_TERMINATOR, DEFERS_CONSTANTS],
    }

    /// An op whose syntax no dialect declares, which only a [tolerant](crate::text::ParseOptions::tolerant) parser
    /// makes. It is written back as it was read, and assumed to have any effect. Its operands are the values outside
    /// it that its text names, and its regions only those that hold kernels.
    pub Unparsed = "builtin.unparsed" {
        operands: [inputs: Many(Rule::Any)],
        results: [outputs: Many(Rule::Any)],
        attrs: [name as "<name>": Name, text as "<text>": u32],
        regions: [bodies: Many],
        successors: [destinations: Many],
        traits: [GRAPH, NO_TERMINATOR],
    }
}

fn verify_module(op: ModuleOp, v: &Verifier<'_>) -> Verdict {
    match v.entry(op.body(v)) {
        Some(block) if v.args(block).is_empty() => Ok(()),
        _ => Err("needs one block, with no arguments".into()),
    }
}
