//! The ops that make memory and free it.

use spvlower_ir::def::{Directive, Symbol, SymbolRef, Unit};
use spvlower_ir::text::{Parser, Printer};
use spvlower_ir::{
    Attr, AttrKind, Builder, DYNAMIC, Module, Name, Op, OpState, Result, Type, TypeKind, Value, Values,
    Verdict, Verifier, op,
};

use super::layout::is_row_major;
use super::{expect_alignment, expect_count, expect_same_element, expect_same_space};
use crate::later::CLAUSES;
use crate::rules::{ANY, ANY_MEMREF, INDEX, MEMREF};

macro_rules! allocations {
    ($($(#[$doc:meta])* $view:ident = $name:literal;)*) => {
        op! {$(
            $(#[$doc])*
            pub $view = $name {
                operands: [dynamic_sizes: Many(INDEX), symbols: Many(INDEX)],
                results: [memref: One(MEMREF)],
                options: [alignment: i64],
                traits: [READS],
                format: "`(` $dynamic_sizes `)` (`` `[` $symbols^ `]`)? custom<Clauses>() attr-dict `:` type($memref)",
                directives: [CLAUSES],
                verify: verify_allocation,
            }
        )*}
    };
}

allocations! {
    /// Allocates memory, which lasts until a [`Dealloc`].
    Alloc = "memref.alloc";
    /// Allocates memory, which lasts until the function or the [`AllocaScope`] around it ends.
    Alloca = "memref.alloca";
}

op! {
    /// Frees what an [`Alloc`] made.
    pub Dealloc = "memref.dealloc" {
        operands: [memref: One(ANY_MEMREF)],
        effects: [memref: NONE],
        format: "$memref attr-dict `:` type($memref)",
    }

    /// Changes the length of an allocation, keeping its elements.
    pub Realloc = "memref.realloc" {
        operands: [source: One(MEMREF), size: Opt(INDEX)],
        results: [result: One(MEMREF)],
        options: [alignment: i64],
        effects: [source: READ],
        format: "$source (`(` $size^ `)`)? custom<Clauses>() attr-dict `:` type($source) `to` type($result)",
        directives: [CLAUSES],
        verify: verify_realloc,
    }

    /// Runs its body, and then frees what each [`Alloca`] in it made.
    pub AllocaScope = "memref.alloca_scope" {
        results: [results: Many(ANY)],
        regions: [body: One],
        traits: [RECURSIVE, SINGLE_BLOCK],
        terminator: AllocaScopeReturn,
        format: "(`->` ` ` `(` type($results)^ `)`)? $body attr-dict",
        verify: verify_scope,
    }

    /// Gives the results of an [`AllocaScope`].
    pub AllocaScopeReturn = "memref.alloca_scope.return" {
        operands: [results: Many(ANY)],
        traits: [PURE, TERMINATOR],
        parents: ["memref.alloca_scope"],
        format: "attr-dict ($results^ `:` type($results))?",
    }

    /// Memory with a name. Its `initial_value` is a dense tensor, which may still have to be
    /// [decoded](Module::decode), or `unit` if it starts undefined; with none, it is defined elsewhere.
    pub Global = "memref.global" {
        attrs: [sym_name: Symbol, ty as "type": Type],
        options: [sym_visibility: Name, initial_value: Attr, constant: Unit, alignment: i64],
        traits: [SYMBOL, DEFERS_CONSTANTS],
        format: "($sym_visibility^)? (`constant` $constant^)? $sym_name `:` $type \
                 custom<Initial>($initial_value) custom<Clauses>() attr-dict",
        directives: [Directive { name: "Initial", parse: parse_initial, print: print_initial }, CLAUSES],
        verify: verify_global,
    }

    /// The memory of a [`Global`].
    pub GetGlobal = "memref.get_global" {
        results: [result: One(MEMREF)],
        attrs: [name: SymbolRef],
        traits: [PURE],
        format: "$name `:` type($result) attr-dict",
        verify: verify_get_global,
    }
}

impl AllocaScope {
    /// Makes the op. `body` returns its results, which have `types`.
    pub fn build_with<R: IntoIterator<Item = Value>>(
        b: &mut Builder<'_>,
        types: &[Type],
        body: impl FnOnce(&mut Builder<'_>) -> R,
    ) -> Self {
        let op = Self::build(b, types);
        let region = op.body(b);
        let block = b.add_block(region, &[]);
        let mut inner = b.at_end(block);
        let results: Values = body(&mut inner).into_iter().collect();
        AllocaScopeReturn::build(&mut inner, &results);
        op
    }
}

impl Global {
    /// Makes a private constant of type `ty` from the bits of its elements: all of them, or one for a splat.
    pub fn build_constant(b: &mut Builder<'_>, name: &str, ty: Type, bits: &[u64]) -> Self {
        let (name, private, tensor) = (b.name(name), b.name("private"), tensor_like(b, ty));
        let (op, elements) = (Self::build(b, Symbol(name), ty), b.elements_attr(tensor, bits));
        b.set_attr(op.op(), "sym_visibility", private);
        b.set_attr(op.op(), "constant", Unit);
        b.set_attr(op.op(), "initial_value", elements);
        op
    }
}

impl GetGlobal {
    /// The memref of `global`.
    pub fn of(b: &mut Builder<'_>, global: Global) -> Value {
        let (name, ty) = (global.sym_name(b).0, global.ty(b));
        Self::emit(b, ty, SymbolRef(name))
    }
}

fn tensor_like(m: &mut Module, memref: Type) -> Type {
    let (shape, element) = (m.shape(memref).map(Into::into), m.element_type(memref).unwrap_or(memref));
    m.intern_type(TypeKind::Tensor { shape, element, encoding: None })
}

fn dynamic_count(numbers: &[i64]) -> usize {
    numbers.iter().filter(|&&number| number == DYNAMIC).count()
}

fn verify_allocation(op: Op, v: &Verifier<'_>) -> Verdict {
    let TypeKind::MemRef { shape, layout, .. } = v.type_kind(v.type_of(v.result(op))) else { return Ok(()) };
    let symbols = match layout.map(|layout| v.attr_kind(layout)) {
        Some(AttrKind::Strided { strides, offset }) => dynamic_count(strides) + dynamic_count(&[*offset]),
        Some(AttrKind::AffineMap(map)) => map.inputs() - map.dims(),
        _ => 0,
    };
    expect_count("dynamic sizes", v.operand_field(op, 0).len(), dynamic_count(shape))?;
    expect_count("symbols", v.operand_field(op, 1).len(), symbols)?;
    expect_alignment(v.attr_as(op, "alignment").filter(|&bytes| bytes != 0))
}

fn verify_realloc(op: Realloc, v: &Verifier<'_>) -> Verdict {
    let (source, result) = (v.type_of(op.source(v)), v.type_of(op.result(v)));
    let is_flat = |ty| v.shape(ty).is_some_and(|shape| shape.len() == 1) && is_row_major(v, ty);
    if !is_flat(source) || !is_flat(result) {
        return Err("needs memrefs of rank 1 with no layout".into());
    }
    expect_same_element(v, source, result)?;
    expect_same_space(v, source, result)?;
    expect_count("dynamic sizes", op.size(v).iter().len(), dynamic_count(v.shape(result).unwrap_or_default()))
}

fn verify_scope(op: AllocaScope, v: &Verifier<'_>) -> Verdict {
    let body = v.entry(op.body(v)).ok_or("needs a body")?;
    v.expect_types("arguments", &v.types_of(v.args(body)), &[])?;
    let returned = v.terminator(body).map_or(&[][..], |end| v.operands(end));
    v.expect_types("returned values", &v.types_of(returned), &v.types_of(op.results(v)))
}

fn parse_initial(p: &mut Parser<'_>, state: &mut OpState, fields: &[&'static str]) -> Result<()> {
    if !p.eat("=") {
        return Ok(());
    }
    let initial = if p.eat("uninitialized") {
        p.m.to_attr(Unit)
    } else {
        let ty = state.attr(&p.m, "type").and_then(|ty| p.m.read_attr(ty)).unwrap_or(Type::NONE);
        let tensor = tensor_like(&mut p.m, ty);
        p.dense_of(tensor)?
    };
    state.set_attr(&mut p.m, fields[0], initial);
    Ok(())
}

fn print_initial(op: Op, p: &mut Printer<'_>, fields: &[&'static str]) {
    let m = p.m;
    let Some(initial) = m.attr(op, fields[0]) else { return };
    p.text(" = ");
    match m.attr_kind(initial) {
        AttrKind::Dense(..) | AttrKind::Undecoded(..) => p.elements(initial),
        _ => p.text("uninitialized"),
    }
}

fn verify_global(op: Global, v: &Verifier<'_>) -> Verdict {
    let ty = op.ty(v);
    if !matches!(v.type_kind(ty), TypeKind::MemRef { shape, .. } if dynamic_count(shape) == 0) {
        return Err(format!("needs a memref of static shape, but has {}", v.show_type(ty)));
    }
    match op.initial_value(v).map(|initial| v.attr_kind(initial)) {
        None | Some(AttrKind::Unit) => {}
        Some(&(AttrKind::Dense(given, _) | AttrKind::Undecoded(given, _)))
            if v.shape(given) == v.shape(ty) =>
        {
            expect_same_element(v, given, ty)?
        }
        Some(_) => {
            return Err("needs a dense constant of its own shape, or `unit`, as its initial value".into());
        }
    }
    expect_alignment(op.alignment(v))
}

fn verify_get_global(op: GetGlobal, v: &Verifier<'_>) -> Verdict {
    let SymbolRef(name) = op.name(v);
    let Some(global) = v.symbol(op.op(), name).and_then(|symbol| v.cast::<Global>(symbol)) else {
        return Err(format!("refers to @{}, which is no `memref.global`", v.str(name).escape_debug()));
    };
    v.expect_types("results", &[v.type_of(op.result(v))], &[global.ty(v)])
}
