//! What patterns add to the module: variables, and routines that are emitted once as functions.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvlower_ir::def::SymbolRef;
use spvlower_ir::{Attrs, Builder, Cursor, Module, Name, Op, SymbolTable, Type, Value, Values};
use spvlower_spirv::ops::{AddressOf, Func, FunctionCall, GlobalVariable, ReturnValue};
use spvlower_spirv::{Opcode, types};

use super::Emitter;
use crate::emit::Num;
use crate::profile::NumType;

type NumTypes = SmallVec<[NumType; 4]>;

/// For each module that has been added to: its symbols, and those that are shared.
#[derive(Default)]
pub(crate) struct Symbols {
    tables: FxHashMap<Op, SymbolTable>,
    routines: FxHashMap<(Op, &'static str, u8, NumTypes), Routine>,
    variables: FxHashMap<(Op, &'static str, Type), Attrs>,
}

impl Symbols {
    /// The shared ones, each with what it is shared by, in words that do not depend on the ids of `m`.
    pub fn keyed(&self, m: &Module) -> impl Iterator<Item = (Name, String)> {
        let routines = self.routines.iter().map(|((_, name, variant, types), routine)| {
            (routine.call, format!("{name} {variant} {types:?}"))
        });
        let variables = self
            .variables
            .iter()
            .map(|(&(_, stem, ty), &attrs)| (attrs, format!("{stem}: {}", m.show_type(ty))));
        routines.chain(variables).filter_map(|(attrs, key)| {
            let SymbolRef(name) = m.read_attr(m.entries(attrs).first()?.value)?;
            Some((name, key))
        })
    }
}

#[derive(Clone)]
struct Routine {
    call: Attrs,
    returned: Type,
    results: NumTypes,
}

impl<'e> Emitter<'e> {
    /// The module that the cursor is in, and the op directly under it that holds the cursor.
    fn symbol_scope(self) -> (Op, Op) {
        self.rewrite(|rw| {
            let mut inner = rw.scope().and_then(|entry| rw.block_owner(entry)).unwrap_or(rw.op());
            if rw.has(inner, spvlower_ir::Traits::SYMBOL_TABLE) {
                inner = rw.op();
            }
            let module = rw.symbol_scope(inner).unwrap_or(rw.root());
            (module, rw.ancestors(inner).find(|&op| rw.parent(op) == Some(module)).unwrap_or(inner))
        })
    }

    /// Adds a symbol to the module, ahead of the function that the cursor is in. `define` builds it under the name
    /// that it is given, which is `stem` if that is free.
    pub fn define(self, stem: &str, define: impl FnOnce(&mut Builder<'_>, Name) -> Op) -> (Op, Name) {
        let (module, function) = self.symbol_scope();
        self.shared(|b, lowering| {
            let table = lowering.symbols.tables.entry(module).or_insert_with(|| SymbolTable::new(b, module));
            let (name, location) = (table.fresh_name(b, stem), b.location);
            let op = define(&mut Builder::new(b, Cursor::Before(function), location), name);
            table.insert(name, op);
            (op, name)
        })
    }

    /// The pointer, of type `pointer`, to a variable that the whole module shares under `stem`. On its first use it
    /// is made, and `set_up` may decorate it.
    pub fn shared_variable(
        self,
        stem: &'static str,
        pointer: Type,
        set_up: impl FnOnce(&mut Module, GlobalVariable),
    ) -> Value {
        let key = (self.symbol_scope().0, stem, pointer);
        let known = self.shared(|_, lowering| lowering.symbols.variables.get(&key).copied());
        let attrs = known.unwrap_or_else(|| {
            let (_, name) = self.define(stem, |b, name| {
                let variable = GlobalVariable::build(b, spvlower_ir::def::Symbol(name), pointer);
                set_up(b, variable);
                variable.op()
            });
            self.shared(|b, lowering| {
                let attrs = b.with_attr(Attrs::EMPTY, "variable", SymbolRef(name));
                lowering.symbols.variables.insert(key, attrs);
                attrs
            })
        });
        self.op(AddressOf::DEF, pointer, &[], attrs)
    }

    /// Calls a function that computes `body`. It is emitted once for the module, for each `name` and each choice of
    /// argument types, so `body` must depend on nothing else and use no number from outside.
    pub fn routine<const N: usize, const R: usize>(
        self,
        name: &'static str,
        arguments: [Num<'e>; N],
        body: impl FnOnce([Num<'e>; N]) -> [Num<'e>; R],
    ) -> [Num<'e>; R] {
        self.routine_variant(name, 0, arguments, body)
    }

    /// [`routine`](Self::routine), for a `body` that also depends on `variant`.
    pub(crate) fn routine_variant<const N: usize, const R: usize>(
        self,
        name: &'static str,
        variant: u8,
        arguments: [Num<'e>; N],
        body: impl FnOnce([Num<'e>; N]) -> [Num<'e>; R],
    ) -> [Num<'e>; R] {
        let (module, function) = self.symbol_scope();
        // A call must be in a function, so an op that stands in the module itself gets the body.
        if self.read(|m| m.body(function).is_none()) {
            return body(arguments);
        }
        let values: Values = arguments.iter().flat_map(|argument| argument.values()).collect();
        let key = (module, name, variant, arguments.iter().map(|argument| argument.ty()).collect());
        let known = self.shared(|_, lowering| lowering.symbols.routines.get(&key).cloned());
        let routine = known.unwrap_or_else(|| {
            let routine = self.define_routine(name, &values, |mut parameters| {
                let results = body(arguments.map(|argument| self.take(argument.ty(), &mut parameters)));
                SmallVec::from_slice(&results)
            });
            self.shared(|_, lowering| lowering.symbols.routines.insert(key, routine.clone()));
            routine
        });
        let returned = self.unpack(self.op(FunctionCall::DEF, routine.returned, &values, routine.call));
        let mut returned = &returned[..];
        std::array::from_fn(|index| match routine.results.get(index) {
            Some(&ty) => self.take(ty, &mut returned),
            None => self.misused(NumType::from(self.index()), "gave two routines one name"),
        })
    }

    #[cold]
    fn define_routine(
        self,
        stem: &str,
        arguments: &[Value],
        body: impl FnOnce(&[Value]) -> crate::emit::Nums<'e>,
    ) -> Routine {
        let inputs = self.read(|m| m.types_of(arguments));
        let (function, name) = self.define(&format!("spvlower_{stem}"), |b, name| {
            let ty = b.function_type(&inputs, &[]);
            Func::create(b, name, ty).op()
        });
        let entry = self.read(|m| m.body(function)).expect("the function was made with a body");
        let parameters = self.read(|m| Values::from_slice(m.args(entry)));
        // The first caller's wishes must not decide for the others.
        let strictness = self.shared(|_, lowering| lowering.strictness.take());
        let (results, returned) = self.in_function(entry, || {
            let results = body(&parameters);
            let returned = self.pack(&results.iter().flat_map(|result| result.values()).collect::<Values>());
            self.build(|b| ReturnValue::build(b, returned));
            (results.iter().map(|result| result.ty()).collect(), returned)
        });
        self.shared(|b, lowering| {
            lowering.strictness = strictness;
            let returned = b.type_of(returned);
            let ty = b.function_type(&inputs, &[returned]);
            b.set_attr(function, "function_type", ty);
            Routine { call: b.with_attr(Attrs::EMPTY, "callee", SymbolRef(name)), returned, results }
        })
    }

    /// Adopts a number from the front of `values`.
    fn take(self, ty: NumType, values: &mut &[Value]) -> Num<'e> {
        let words = self.profile().words(ty.element());
        self.adopt(ty, values.split_off(..words).unwrap_or_default())
    }

    /// One value for a function to return: the only one, or a struct of them all.
    pub(crate) fn pack(self, values: &[Value]) -> Value {
        let &[_, _, ..] = values else { return values[0] };
        let ty = self.build(|b| {
            let members: SmallVec<[_; 4]> = values.iter().map(|&value| (b.type_of(value), None)).collect();
            types::structure(b, &members)
        });
        self.value(Opcode::CompositeConstruct, ty, values)
    }

    /// The members of `value` if it is a struct, and else itself.
    pub(crate) fn unpack(self, value: Value) -> Values {
        match self.read(|m| types::Struct::of(m, m.type_of(value))) {
            Some(structure) => (structure.members.iter().enumerate())
                .map(|(index, member)| self.extract(value, index, member.ty))
                .collect(),
            None => Values::from_slice(&[value]),
        }
    }

    /// Part `index`, of type `ty`, of a composite.
    #[inline]
    pub(crate) fn extract(self, composite: Value, index: usize, ty: Type) -> Value {
        match self.shared(|_, lowering| lowering.constants.lanes.get(index).copied()) {
            Some(attrs) => self.op(spvlower_spirv::op(Opcode::CompositeExtract), ty, &[composite], attrs),
            None => self.instruction_value(
                Opcode::CompositeExtract,
                ty,
                &[composite.into(), (index as u32).into()],
            ),
        }
    }
}
