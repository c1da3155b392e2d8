//! The `func` dialect: functions, calls and returns.

use spvlower_ir::def::{Directive, Rule, Symbol, SymbolRef, TypeClass, Unit};
use spvlower_ir::text::{Parser, Printer, signature};
use spvlower_ir::*;

use crate::later::CLAUSES;
use crate::rules::ANY;

/// The dialect.
pub static DIALECT: Dialect =
    Dialect::new("func", &[Func::DEF, Return::DEF, Call::DEF, CallIndirect::DEF, Constant::DEF])
        .with_bare_names();

const FUNCTION: Rule =
    Rule::In(&TypeClass { description: "a function", contains: |m, ty| m.signature(ty).is_some() });

const VISIBILITIES: [&str; 3] = ["public", "private", "nested"];

op! {
    /// A function, or with an empty body the declaration of one.
    pub Func = "func.func" {
        attrs: [sym_name: Symbol, function_type: Type],
        options: [sym_visibility: Name, arg_attrs: Params, res_attrs: Params, no_inline: Unit],
        regions: [body: One],
        traits: [ISOLATED, SYMBOL],
        syntax: (parse_func, print_func),
        verify: verify_func,
    }

    /// Leaves a function with its results.
    pub Return = "func.return" {
        operands: [values: Many(ANY)],
        traits: [PURE, TERMINATOR],
        parents: ["func.func"],
        format: "attr-dict ($values^ `:` type($values))?",
        verify: verify_return,
    }

    /// Calls a function of the nearest symbol table.
    pub Call = "func.call" {
        operands: [arguments: Many(ANY)],
        results: [results: Many(ANY)],
        attrs: [callee: SymbolRef],
        options: [arg_attrs: Params, res_attrs: Params, no_inline: Unit],
        format: "$callee `(` $arguments `)` custom<Properties>() attr-dict `:` functional-type($arguments, results)",
        directives: [Directive::PROPERTIES],
        verify: verify_call,
    }

    /// Calls a function that is a value.
    pub CallIndirect = "func.call_indirect" {
        operands: [callee: One(FUNCTION), arguments: Many(ANY)],
        results: [results: Many(ANY)],
        options: [arg_attrs: Params, res_attrs: Params],
        syntax: (parse_call_indirect, print_call_indirect),
        verify: |op: CallIndirect, v: &Verifier<'_>| {
            check_call(v, op.op(), op.arguments(v), v.type_of(op.callee(v)))
        },
    }

    /// A function as a value.
    pub Constant = "func.constant" {
        results: [result: One(FUNCTION)],
        attrs: [value: SymbolRef],
        traits: [PURE],
        format: "attr-dict $value `:` type($result)",
        verify: verify_constant,
    }
}

impl Func {
    /// Makes a function. `body` gets its arguments and returns its results.
    pub fn build_with<R: AsRef<[Value]>>(
        b: &mut Builder<'_>,
        name: &str,
        inputs: &[Type],
        results: &[Type],
        body: impl FnOnce(&mut Builder<'_>, &[Value]) -> R,
    ) -> Self {
        let (name, ty) = (b.name(name), b.function_type(inputs, results));
        let func = Self::build(b, Symbol(name), ty);
        let region = func.body(b);
        let block = b.add_block(region, inputs);
        let arguments = Values::from_slice(b.args(block));
        let mut inner = b.at_end(block);
        let values = body(&mut inner, &arguments);
        Return::build(&mut inner, values.as_ref());
        func
    }
}

impl Call {
    /// Calls `callee`, with the result types that it has.
    pub fn to(b: &mut Builder<'_>, callee: Func, arguments: &[Value]) -> Self {
        let (name, results) = (callee.sym_name(b).0, Types::from_slice(signature_of(b, callee.op()).1));
        Self::build(b, arguments, &results, SymbolRef(name))
    }
}

/// The types of the inputs and results of a function-like op, which has a `function_type`.
pub fn signature_of(m: &Module, function: Op) -> (&[Type], &[Type]) {
    m.attr_as(function, signature::TYPE).and_then(|ty| m.signature(ty)).unwrap_or_default()
}

/// Checks the type of a function-like op against its `arg_attrs`, its `res_attrs` and its entry block,
/// whose arguments after the function's own have the types `extra`.
pub fn verify_signature(function: Op, v: &Verifier<'_>, extra: &[Type]) -> Verdict {
    let ty = v.attr_as(function, signature::TYPE).and_then(|ty| v.signature(ty));
    let (inputs, results) = ty.ok_or("needs `function_type` to be a function type")?;
    for (name, count) in [(signature::ARG_ATTRS, inputs.len()), (signature::RESULT_ATTRS, results.len())] {
        let Some(items) = v.attr(function, name).and_then(|array| v.as_array(array)) else { continue };
        if items.len() != count || items.iter().any(|&item| v.read_attr::<Attrs>(item).is_none()) {
            return Err(format!("needs `{name}` to hold {count} dictionaries"));
        }
    }
    let Some(entry) = v.body(function) else { return Ok(()) };
    v.expect_types("entry block arguments", &v.types_of(v.args(entry)), &[inputs, extra].concat())
}

/// Checks the operands of a return against the type of the function-like op that holds it.
pub fn verify_return(op: Op, v: &Verifier<'_>) -> Verdict {
    let wanted = v.parent(op).map(|function| signature_of(v, function).1).unwrap_or_default();
    v.expect_types("returned values", &v.types_of(v.operands(op)), wanted)
}

fn verify_func(op: Func, v: &Verifier<'_>) -> Verdict {
    let visibility = op.sym_visibility(v).map_or("public", |name| v.str(name));
    if !VISIBILITIES.contains(&visibility) {
        return Err("needs `sym_visibility` to be \"public\", \"private\" or \"nested\"".into());
    } else if visibility == "public" && v.body(op.op()).is_none() {
        return Err("has no body, so it must be marked `private`".into());
    }
    verify_signature(op.op(), v, &[])
}

fn referenced_type(v: &Verifier<'_>, from: Op, SymbolRef(name): SymbolRef) -> Result<Type, String> {
    if let Some(func) = v.symbol(from, name).and_then(|symbol| v.cast::<Func>(symbol)) {
        return Ok(func.function_type(v));
    }
    let scopes = v.ancestors(from).filter(|&op| v.has(op, Traits::SYMBOL_TABLE));
    let is_further_out = scopes.skip(1).any(|scope| v.symbol_in(scope, name).is_some());
    let cure = if is_further_out { ": move it in from the module outside" } else { "" };
    Err(format!("names @{}, which is no 'func.func' of this module{cure}", v.str(name).escape_debug()))
}

fn verify_call(op: Call, v: &Verifier<'_>) -> Verdict {
    check_call(v, op.op(), op.arguments(v), referenced_type(v, op.op(), op.callee(v))?)
}

fn check_call(v: &Verifier<'_>, call: Op, arguments: &[Value], callee: Type) -> Verdict {
    let (inputs, results) = v.signature(callee).unwrap_or_default();
    v.expect_types("arguments", &v.types_of(arguments), inputs)?;
    v.expect_types("results", &v.types_of(v.results(call)), results)
}

fn verify_constant(op: Constant, v: &Verifier<'_>) -> Verdict {
    v.expect_types("results", &[v.type_of(op.result(v))], &[referenced_type(v, op.op(), op.value(v))?])
}

fn parse_func(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    if let Some(visibility) = VISIBILITIES.into_iter().find(|word| p.eat(word)) {
        let visibility = p.m.name(visibility);
        state.set_attr(&mut p.m, "sym_visibility", visibility);
    }
    let name = p.symbol()?;
    state.set_attr(&mut p.m, SYMBOL_NAME, Symbol(name));
    let arguments = p.signature(state)?;
    p.attr_dict_with_keyword(state)?;
    if p.peek("{") {
        let (start, body) = (p.position(), p.region(&arguments)?);
        if p.m.entry(body).is_none() {
            return Err(p.error_at(start, "a function's body needs at least a `return`"));
        }
        state.add_region(body);
    }
    Ok(())
}

fn print_func(op: Func, p: &mut Printer<'_>) {
    let m = p.m;
    p.text(" ");
    if let Some(visibility) = op.sym_visibility(m) {
        p.keyword_or_string(m.str(visibility));
        p.text(" ");
    }
    p.symbol(op.sym_name(m).0);
    p.signature(op.op());
    let shown =
        [SYMBOL_NAME, "sym_visibility", signature::TYPE, signature::ARG_ATTRS, signature::RESULT_ATTRS];
    p.attr_dict_with_keyword(op.op(), &shown);
    if m.body(op.op()).is_some() {
        p.text(" ");
        p.region_after_arguments(op.body(m));
    }
}

fn parse_call_indirect(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let callee = p.operand()?;
    let arguments: Values = p.list("(", ")", Parser::operand)?;
    (CLAUSES.parse)(p, state, &[])?;
    p.attr_dict(state)?;
    p.expect(":")?;
    let (inputs, results) = p.functional_type()?;
    let ty = p.m.function_type(&inputs, &results);
    p.expect_types(&[callee], &[ty])?;
    p.expect_types(&arguments, &inputs)?;
    state.add_operands("callee", &[callee]);
    state.add_operands("arguments", &arguments);
    state.add_results("results", &results);
    Ok(())
}

fn print_call_indirect(op: CallIndirect, p: &mut Printer<'_>) {
    let m = p.m;
    p.text(" ");
    p.value(op.callee(m));
    p.list("(", op.arguments(m).iter().copied(), ")", Printer::value);
    p.attr_dict(op.op(), &[]);
    p.text(" : ");
    p.ty(m.type_of(op.callee(m)));
}
