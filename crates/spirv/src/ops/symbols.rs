//! Modules, functions, variables, entry points, and the ops that refer to them.

use spvlower_ir::def::{Rule, Symbol, SymbolRef, TypeClass};
use spvlower_ir::{Attr, Builder, Module, Name, NamedAttr, Op, Params, Type, Value, Verdict, Verifier, op};

use super::{Constant, ReferenceOf, constant_suits_mlir};
use crate::attrs::words_attr;
use crate::enums::literal_attr;
use crate::grammar::{Instruction, Kind};
use crate::instruction::raw_name;
use crate::items::{self, Items};
use crate::syntax::{DIRECTIVES, has_only_declared_attributes, ops as syntax};
use crate::types::{self, Array, Opaque, Pointer};
use crate::{
    AddressingModel, BuiltIn, Case, ExecutionModel, FunctionControl, MemoryModel, StorageClass, Vce,
};

static POINTER: TypeClass = TypeClass {
    description: "a pointer",
    contains: |m, ty| Pointer::of(m, ty).is_some() || Opaque::of(m, ty).is_some(),
};

op! {
    /// One SPIR-V binary.
    pub ModuleOp = "spirv.module" {
        attrs: [addressing_model: Case<AddressingModel>, memory_model: Case<MemoryModel>],
        options: [vce_triple: Vce, sym_name: Symbol],
        regions: [body: One],
        traits: [ISOLATED, SYMBOL, SYMBOL_TABLE, SINGLE_BLOCK, NO_TERMINATOR],
        format: "($sym_name^)? bare($addressing_model) bare($memory_model) custom<Requires>($vce_triple) \
                 attr-dict-with-keyword $body",
        directives: *DIRECTIVES,
        verify: verify_module,
    }

    /// A function. Without a body, it is imported.
    pub Func = "spirv.func" {
        attrs: [sym_name: Symbol, function_type: Type, function_control: Case<FunctionControl>],
        options: [arg_attrs: Params, res_attrs: Params, linkage_attributes: Attr],
        regions: [body: One],
        traits: [ISOLATED, SYMBOL],
        syntax: (syntax::parse_func, syntax::print_func),
        verify: verify_func,
    }

    /// A call. One to a function that returns nothing has no result.
    pub FunctionCall = "spirv.FunctionCall" {
        operands: [arguments: Many(Rule::Any)],
        results: [result: Opt(Rule::Any)],
        attrs: [callee: SymbolRef],
        format: "$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, results)",
        verify: verify_call,
    }

    /// A variable outside any function. Its type is a pointer type.
    ///
    /// It starts as the symbol `initializer`, or as the attribute `initial_value`, which is written as the value of a
    /// [`Constant`] is.
    pub GlobalVariable = "spirv.GlobalVariable" {
        attrs: [sym_name: Symbol, ty as "type": Type],
        options: [initializer: SymbolRef, descriptor_set: u32, binding: u32, built_in: Name],
        traits: [SYMBOL],
        format: "$sym_name (`initializer` `(` $initializer^ `)`)? custom<Bind>($descriptor_set, $binding) \
                 (`built_in` `(` $built_in^ `)`)? attr-dict `:` $type",
        directives: *DIRECTIVES,
        prints_custom: |op: GlobalVariable, m: &Module| op.descriptor_set(m).is_some() == op.binding(m).is_some(),
        verify: verify_global,
    }

    /// The pointer to a [`GlobalVariable`].
    pub AddressOf = "spirv.mlir.addressof" {
        results: [pointer: One(Rule::In(&POINTER))],
        attrs: [variable: SymbolRef],
        traits: [PURE],
        format: "$variable attr-dict `:` type($pointer)",
        verify: verify_address,
    }

    /// A variable of a function. It may stand in any block, and takes its initial value each time that it is passed.
    pub Variable = "spirv.Variable" {
        operands: [initializer: Opt(Rule::Any)],
        results: [pointer: One(Rule::In(&POINTER))],
        attrs: [storage_class: Case<StorageClass>],
        format: "(`init` `(` $initializer^ `)`)? custom<InFunction>($storage_class) attr-dict `:` type($pointer)",
        directives: *DIRECTIVES,
        prints_custom: variable_suits_mlir,
        generic_name: |op: Variable, m: &Module| (!variable_suits_mlir(op, m)).then(|| raw_name(Variable::DEF)),
        verify: verify_variable,
    }

    /// Makes a function an entry point. The attribute `entry_name` gives it another name than the function's.
    pub EntryPoint = "spirv.EntryPoint" {
        attrs: [execution_model: Case<ExecutionModel>, function as "fn": SymbolRef, interface: Params],
        format: "quoted($execution_model) $fn custom<Tail>($interface)",
        directives: *DIRECTIVES,
        prints_custom: has_only_declared_attributes,
        verify: verify_entry_point,
    }

    /// An execution mode whose parameters are literals.
    pub ExecutionMode = "spirv.ExecutionMode" {
        attrs: [function as "fn": SymbolRef, execution_mode: Case<crate::ExecutionMode>, values: Params],
        format: "$fn quoted($execution_mode) custom<Tail>($values)",
        directives: *DIRECTIVES,
        prints_custom: has_only_declared_attributes,
        verify: |op: ExecutionMode, v: &Verifier| function(v, op.op(), op.function(v)).and(op.items(v)).map(drop),
    }

    /// Any instruction outside a function that no other op can hold.
    ///
    /// `operands` has its operands in wire order, where an id is a symbol, a type, a string or a scalar constant.
    pub Declare = "spirv.mlir.declare" {
        attrs: [instruction: Name],
        options: [sym_name: Symbol, ty as "type": Type, operands: Params],
        traits: [SYMBOL],
        verify: |op: Declare, v: &Verifier| op.parts(v).map(drop),
    }

    /// The id of a symbol, a type or a string, for an instruction that takes one as an operand.
    pub IdOf = "spirv.mlir.id" {
        results: [id: One(Rule::Any)],
        attrs: [of: Attr],
        traits: [PURE],
    }

    /// Holds the decorations and the name of a block's argument, which become those of its `OpPhi`.
    pub Decorate = "spirv.mlir.decorate" {
        operands: [target: One(Rule::Any)],
    }
}

impl ModuleOp {
    /// The attribute that lists by name the capabilities and extensions that MLIR could not read in `vce_triple`.
    pub(crate) const ALSO_REQUIRES: &str = "also_requires";

    /// Builds a module with an empty body.
    pub fn create(b: &mut Builder<'_>, addressing: AddressingModel, memory: MemoryModel) -> Self {
        let op = Self::build(b, Case(addressing), Case(memory));
        let body = op.body(b);
        b.add_block(body, &[]);
        op
    }

    /// The modules at or under `root`, in the order of the text.
    pub fn all(m: &Module, root: Op) -> Vec<Self> {
        let step = |&op: &Op| match m.is::<Self>(op) || !m.has(op, spvlower_ir::Traits::SYMBOL_TABLE) {
            true => m.walk_past(op, root),
            false => m.walk_step(op, root),
        };
        std::iter::successors(Some(root), step).filter_map(|op| m.cast(op)).collect()
    }

    /// The one module in `m`. To have none, or several, is an error.
    pub fn only(m: &Module) -> spvlower_ir::Result<Self> {
        match Self::all(m, m.root())[..] {
            [only] => Ok(only),
            [] => Err(m.error(m.root(), "holds no 'spirv.module'")),
            [_, second, ..] => Err(m.error(second.op(), "is the second one, and a binary holds only one")),
        }
    }

    /// The version, capabilities and extensions that the binary declares, once they are known.
    pub fn requirements(self, m: &Module) -> Option<Vce> {
        let mut vce = self.vce_triple(m)?;
        let others =
            m.attr(self.op(), Self::ALSO_REQUIRES).and_then(|list| m.as_array(list)).unwrap_or_default();
        for name in others.iter().filter_map(|&name| m.as_str(name)) {
            match Kind::Capability.parse(name).and_then(crate::Capability::from_u32) {
                Some(capability) => vce.capabilities.push(capability),
                None => vce.extensions.push(name.to_owned()),
            }
        }
        Some(vce)
    }

    /// Sets the [`requirements`](Self::requirements).
    pub fn set_requirements(self, m: &mut Module, mut vce: Vce) {
        let capabilities =
            vce.capabilities.extract_if(.., |&mut each| !Kind::Capability.is_in_mlir(each as u32));
        let mut others: Vec<_> =
            capabilities.map(|each| Kind::Capability.spell(each as u32).to_string()).collect();
        others.extend(vce.extensions.extract_if(.., |name| !crate::grammar::extension_is_in_mlir(name)));
        let others: Params = others.iter().map(|name| m.string_attr(name)).collect();
        m.set_attr(self.op(), "vce_triple", vce);
        match others.is_empty() {
            true => m.remove_attr(self.op(), Self::ALSO_REQUIRES),
            false => m.set_attr(self.op(), Self::ALSO_REQUIRES, others),
        }
    }

    pub(crate) fn ops(self, m: &Module) -> impl Iterator<Item = Op> {
        m.body(self.op()).into_iter().flat_map(|body| m.ops(body))
    }
}

impl Func {
    /// Builds a function of type `ty`, with an entry block that has its arguments and no op.
    pub fn create(b: &mut Builder<'_>, name: Name, ty: Type) -> Self {
        let op = Self::build(b, Symbol(name), ty, Case(FunctionControl::NONE));
        let (body, inputs) =
            (op.body(b), b.signature(ty).map(|(inputs, _)| inputs.to_vec()).unwrap_or_default());
        b.add_block(body, &inputs);
        op
    }
}

impl GlobalVariable {
    /// The attribute that holds a constant for the variable to start as.
    pub const INITIAL_VALUE: &str = "initial_value";
    /// The attribute that keeps the variable from making its struct a `Block`.
    pub(crate) const NO_BLOCK: &str = "no_block";

    /// Makes the variable a built-in one.
    pub fn set_built_in(self, m: &mut Module, built_in: BuiltIn) {
        let name = literal_attr(m, Kind::BuiltIn, built_in as u32);
        m.set_attr(self.op(), "built_in", name);
    }

    /// Sets the descriptor set and the binding.
    pub fn bind(self, m: &mut Module, set: u32, binding: u32) {
        let added = [("descriptor_set", set), ("binding", binding)]
            .map(|(name, number)| NamedAttr { name: m.name(name), value: m.to_attr(number) });
        let attrs = m.intern_attrs(&mut [m.entries(m.attrs_of(self.op())), &added].concat());
        m.set_attrs(self.op(), attrs);
    }

    /// Sets the constant that the variable starts as.
    pub fn set_initial_value(self, m: &mut Module, value: Attr) {
        m.set_attr(self.op(), Self::INITIAL_VALUE, value);
    }

    /// The storage class of its type.
    pub fn class(self, m: &Module) -> Option<StorageClass> {
        types::storage_class(m, self.ty(m))
    }
}

impl Variable {
    /// Builds a variable that holds a `pointee` and has no initial value, and returns the pointer to it.
    pub fn local(b: &mut Builder<'_>, pointee: Type) -> Value {
        let pointer = types::pointer(b, pointee, StorageClass::Function);
        Self::emit(b, None, pointer, Case(StorageClass::Function))
    }
}

impl EntryPoint {
    pub(crate) const NAME: &str = "entry_name";
}

impl ExecutionMode {
    /// Builds an execution mode for the function called `function`.
    pub fn create(b: &mut Builder<'_>, function: Name, mode: crate::ExecutionMode, values: &[u32]) -> Self {
        let values = words_attr(b, values);
        Self::build(b, SymbolRef(function), Case(mode), values)
    }

    pub(crate) fn items(self, m: &Module) -> Result<Items, String> {
        let head = ["fn", "execution_mode"].into_iter().filter_map(|name| m.attr(self.op(), name));
        items::of_list(m, Instruction::core(crate::Opcode::ExecutionMode).slots(), head.chain(self.values(m)))
    }
}

impl Declare {
    pub(crate) fn parts(self, m: &Module) -> Result<(&'static Instruction, Items), String> {
        let name = m.str(self.instruction(m));
        let index = Instruction::index_named(name)
            .ok_or_else(|| format!("names the unknown instruction {name:?}"))?;
        let instruction = Instruction::at(index);
        Ok((instruction, items::of_list(m, instruction.slots(), self.operands(m).unwrap_or_default())?))
    }
}

fn verify_module(op: ModuleOp, v: &Verifier<'_>) -> Verdict {
    match (v.body(op.op()), op.ops(v).find(|&inner| !v.def(inner).is_in("spirv"))) {
        (None, _) => Err("needs a block".into()),
        (_, Some(inner)) => Err(format!("may hold only SPIR-V ops, but holds '{}'", v.op_name(inner))),
        _ => Ok(()),
    }
}

fn verify_func(op: Func, v: &Verifier<'_>) -> Verdict {
    let (inputs, results) = v.signature(op.function_type(v)).ok_or("needs a function type")?;
    if results.len() > 1 {
        return Err(format!("may have one result, but has {}", results.len()));
    }
    v.body(op.op()).map_or(Ok(()), |entry| v.expect_types("arguments", &v.types_of(v.args(entry)), inputs))
}

/// The symbol that `from` refers to.
pub(super) fn symbol(v: &Verifier<'_>, from: Op, SymbolRef(name): SymbolRef) -> Result<Op, String> {
    v.symbol(from, name)
        .ok_or_else(|| format!("refers to @{}, which is not defined", v.str(name).escape_debug()))
}

fn function(v: &Verifier<'_>, from: Op, name: SymbolRef) -> Result<Func, String> {
    v.cast(symbol(v, from, name)?).ok_or_else(|| "needs a 'spirv.func'".into())
}

fn verify_call(op: FunctionCall, v: &Verifier<'_>) -> Verdict {
    let callee = function(v, op.op(), op.callee(v))?;
    let (inputs, results) = v.signature(callee.function_type(v)).unwrap_or_default();
    v.expect_types("arguments", &v.types_of(op.arguments(v)), inputs)?;
    v.expect_types("results", &v.types_of(op.result(v)), results)
}

fn verify_global(op: GlobalVariable, v: &Verifier<'_>) -> Verdict {
    op.initializer(v).map(|name| symbol(v, op.op(), name)).transpose()?;
    match op.class(v) {
        None => Err(format!("needs a pointer type, but has {}", v.show_type(op.ty(v)))),
        Some(class @ (StorageClass::Function | StorageClass::Generic)) => {
            Err(format!("cannot be in {class:?} storage"))
        }
        Some(_) => Ok(()),
    }
}

fn verify_address(op: AddressOf, v: &Verifier<'_>) -> Verdict {
    let variable: GlobalVariable =
        v.cast(symbol(v, op.op(), op.variable(v))?).ok_or("needs a 'spirv.GlobalVariable'")?;
    v.expect_types("a result", &[v.type_of(op.pointer(v))], &[variable.ty(v)])
}

fn verify_variable(op: Variable, v: &Verifier<'_>) -> Verdict {
    let ty = v.type_of(op.pointer(v));
    if op.storage_class(v).0 != StorageClass::Function
        || types::storage_class(v, ty) != Some(StorageClass::Function)
    {
        return Err("must be in Function storage; any other is for a 'spirv.GlobalVariable'".into());
    }
    match op.initializer(v).zip(Pointer::of(v, ty)) {
        Some((value, pointer)) => v.expect_types("an initial value", &[v.type_of(value)], &[pointer.pointee]),
        None => Ok(()),
    }
}

fn variable_suits_mlir(op: Variable, m: &Module) -> bool {
    let Some(pointer) = m.results(op.op()).get(0).and_then(|value| Pointer::of(m, m.type_of(value))) else {
        return false;
    };
    let is_constant = |op| {
        (m.is::<Constant>(op) && constant_suits_mlir(op, m))
            || m.is::<ReferenceOf>(op)
            || m.is::<AddressOf>(op)
    };
    let held = Array::of(m, pointer.pointee).map_or(pointer.pointee, |array| array.element);
    let holds_address =
        Pointer::of(m, held).is_some_and(|held| held.class == StorageClass::PhysicalStorageBuffer);
    let states_aliasing =
        || m.attr(op.op(), "aliased_pointer").is_some() != m.attr(op.op(), "restrict_pointer").is_some();
    op.initializer(m).is_none_or(|value| m.producer(value).is_some_and(is_constant))
        && types::nests(m, pointer.pointee)
        && (!holds_address || states_aliasing())
}

fn verify_entry_point(op: EntryPoint, v: &Verifier<'_>) -> Verdict {
    function(v, op.op(), op.function(v))?;
    op.interface(v).iter().try_for_each(|&variable| {
        symbol(v, op.op(), v.read_attr(variable).ok_or("needs an interface of symbols")?).map(drop)
    })
}
