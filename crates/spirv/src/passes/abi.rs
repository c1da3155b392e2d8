//! Turns each function that has `spirv.entry_point_abi` into an entry point.

use rustc_hash::{FxHashMap, FxHashSet};
use spvlower_ir::def::{Symbol, SymbolRef};
use spvlower_ir::text::signature;
use spvlower_ir::{
    Attrs, Builder, Cursor, Module, Name, NamedAttr, Op, Params, Result, SYMBOL_NAME, SymbolTable, Type,
    Value, Values,
};
use spvlower_rewrite::{Pass, PassInfo};

use super::usage::{Usage, Usages, float_width};
use crate::decoration::{ARGUMENT_DECORATION, ARGUMENT_PREFIX};
use crate::ops::{self, AddressOf, Constant, EntryPoint, Func, GlobalVariable, ModuleOp};
use crate::types::{self, Pointer, Struct};
use crate::*;

type Entries = smallvec::SmallVec<[NamedAttr; 6]>;

/// The pass `spirv-lower-abi-attrs`: gives each function with an [`EntryPointAbi`] its entry point and execution modes.
///
/// A kernel keeps its parameters. Those of a shader become variables: argument *i* is bound as its
/// [`InterfaceVarAbi`] says, else at set 0 and binding *i*, unless it has [`PUSH_CONSTANT`](Self::PUSH_CONSTANT).
#[derive(Clone, Debug, Default)]
pub struct LowerAbi {
    target: Option<Target>,
}

impl LowerAbi {
    /// How pipelines name it.
    pub const INFO: PassInfo =
        PassInfo::new("spirv-lower-abi-attrs", "Make entry points, and variables of their arguments", |_| {
            Ok(Box::new(Self::default()))
        });

    /// The attribute of a scalar or vector argument that makes it the next member of the function's push constants.
    ///
    /// MLIR refuses an argument's unknown attribute that starts with `spirv.`, so `spvlower.` will do as well.
    pub const PUSH_CONSTANT: &str = "spirv.push_constant";
    /// The attribute of an argument through which nothing is written. It too may start with `spvlower.`.
    pub const NON_WRITABLE: &str = "spirv.non_writable";

    /// The pass for `target`. The default one takes each module's own `spirv.target_env`.
    pub fn new(target: Target) -> Self {
        LowerAbi { target: Some(target) }
    }
}

impl Pass for LowerAbi {
    fn name(&self) -> &str {
        Self::INFO.name
    }

    fn run(&self, m: &mut Module, op: Op) -> Result<()> {
        for module in ModuleOp::all(m, op) {
            let target = super::target_for(self.target.as_ref(), m, module);
            let done: FxHashSet<_> =
                module.ops(m).filter_map(|op| Some(m.cast::<EntryPoint>(op)?.function(m).0)).collect();
            let functions = module.ops(m).filter_map(|op| m.cast::<Func>(op));
            let kernels: Vec<_> = functions
                .filter(|function| !done.contains(&function.sym_name(m).0))
                .filter_map(|function| Some((function, m.attr_as(function.op(), EntryPointAbi::NAME)?)))
                .collect();
            let usages = Usages::new(m, module);
            let (symbols, sized) = (SymbolTable::new(m, module.op()), sized_by_constants(m, module));
            let is_shader = module.memory_model(m).0 != MemoryModel::OpenCL;
            let (bindings, indices) = Default::default();
            let modes = modes_by_function(m, module);
            let mut lowering =
                Lowering { m, module, target: &target, symbols, sized, modes, is_shader, bindings, indices };
            for (function, abi) in kernels {
                let name = function.sym_name(lowering.m).0;
                if usages.is_called(name) {
                    return Err(lowering.m.error(function.op(), "is an entry point, so nothing may call it"));
                }
                lowering.entry_point(function, abi, usages.of(name))?;
            }
        }
        Ok(())
    }
}

/// The functions that have the execution mode `LocalSizeId`.
fn sized_by_constants(m: &Module, module: ModuleOp) -> FxHashSet<Name> {
    let function = |op| match *m.as_array(m.attr(m.cast::<ops::Declare>(op)?.op(), "operands")?)? {
        [function, mode, ..] if m.read_attr(mode) == Some(Case(ExecutionMode::LocalSizeId)) => {
            m.read_attr(function)
        }
        _ => None,
    };
    module.ops(m).filter_map(function).map(|SymbolRef(name)| name).collect()
}

fn modes_by_function(m: &Module, module: ModuleOp) -> FxHashMap<Name, Vec<Op>> {
    let mut modes = FxHashMap::<Name, Vec<Op>>::default();
    for mode in module.ops(m).filter_map(|op| m.cast::<ops::ExecutionMode>(op)) {
        modes.entry(mode.function(m).0).or_default().push(mode.op());
    }
    modes
}

/// Whether `attrs` has the flag called `name`, under either of its prefixes.
fn has_flag(m: &Module, attrs: Attrs, name: &str) -> bool {
    let is_it = |own: &str| own == name || own.strip_prefix(ARGUMENT_PREFIX) == name.strip_prefix("spirv.");
    m.entries(attrs).iter().any(|entry| is_it(m.str(entry.name)))
}

struct Lowering<'a> {
    m: &'a mut Module,
    module: ModuleOp,
    target: &'a Target,
    symbols: SymbolTable,
    /// The functions that take their workgroup size from constants.
    sized: FxHashSet<Name>,
    /// The execution modes that each function has already.
    modes: FxHashMap<Name, Vec<Op>>,
    is_shader: bool,
    /// By the position, the type and the attributes of an argument. The kernels of a module tend to have the same.
    bindings: FxHashMap<(usize, Type, Attrs), Binding>,
    /// By the number of a member, the attributes of the constant that selects it.
    indices: FxHashMap<i64, Attrs>,
}

/// The variable that an argument becomes, but for its name.
#[derive(Clone, Copy)]
struct Binding {
    /// Its type and its decorations.
    attrs: Attrs,
    pointer: Type,
    class: StorageClass,
    /// Whether a struct has been put around the argument.
    is_wrapped: bool,
}

impl Binding {
    fn new(m: &mut Module, pointer: Pointer, mut entries: Entries, is_wrapped: bool) -> Self {
        let (class, pointer) = (pointer.class, pointer.intern(m));
        entries.push(NamedAttr { name: m.name("type"), value: m.to_attr(pointer) });
        Self { attrs: m.intern_attrs(&mut entries), pointer, class, is_wrapped }
    }
}

impl Lowering<'_> {
    fn check_workgroup_memory(&self, kernel: Op, usage: &Usage) -> Result<()> {
        let (m, limit) = (&*self.m, self.target.limits().workgroup_memory);
        let pointer = |&name| Pointer::of(m, m.cast::<GlobalVariable>(self.symbols.get(name)?)?.ty(m));
        let shared =
            usage.variables.iter().filter_map(pointer).filter(|own| own.class == StorageClass::Workgroup);
        match shared.map(|own| types::byte_size(m, own.pointee)).fold(0, u64::saturating_add) {
            bytes if bytes > limit.into() => {
                let problem = format!("needs {bytes} bytes of workgroup memory, but the target has {limit}");
                Err(m.error(kernel, problem).with_kind(spvlower_ir::DiagnosticKind::WorkgroupMemoryLimit))
            }
            _ => Ok(()),
        }
    }

    fn entry_point(&mut self, function: Func, abi: EntryPointAbi, mut usage: Usage) -> Result<()> {
        let (op, name) = (function.op(), function.sym_name(self.m).0);
        let (inputs, results) = self.m.signature(function.function_type(self.m)).unwrap_or_default();
        if !results.is_empty() || self.m.body(op).is_none() {
            return Err(self.m.error(op, "is an entry point, so it needs a body and may return nothing"));
        }
        self.check_workgroup_memory(op, &usage)?;
        usage.float_widths |= inputs.iter().fold(0, |all, &ty| all | float_width(self.m, ty));
        let own =
            if self.is_shader { self.bind_arguments(function)? } else { self.keep_parameters(function) };

        let (m, lists_all) = (&mut *self.m, self.target.version() >= Version::V1_4);
        let mut interface = Params::new();
        // The function's own variables are bound, so they are neither inputs nor outputs.
        for variable in own.into_iter().filter(|_| lists_all).chain(usage.variables) {
            let class = self.symbols.get(variable).and_then(|op| m.cast::<GlobalVariable>(op)?.class(m));
            if lists_all || matches!(class, Some(StorageClass::Input | StorageClass::Output)) {
                interface.push(m.to_attr(SymbolRef(variable)));
            }
        }
        let end = m.body(self.module.op()).map_or(Cursor::Before(op), Cursor::End);
        let location = m.loc(op);
        let b = &mut Builder::new(m, end, location);
        let model = if self.is_shader { ExecutionModel::GLCompute } else { ExecutionModel::Kernel };
        // With each kernel's modes together, their order does not depend on which kernels are lowered together.
        self.modes.remove(&name).into_iter().flatten().for_each(|mode| b.place(mode, end));
        EntryPoint::build(b, Case(model), SymbolRef(name), interface);

        let mut mode = |mode, values: &[u32]| {
            ops::ExecutionMode::create(b, name, mode, values);
        };
        if let Some(size) =
            abi.workgroup_size.or((self.is_shader && !self.sized.contains(&name)).then_some([1; 3]))
        {
            mode(ExecutionMode::LocalSize, &size);
        }
        let can_fix_subgroups = self.target.has(Capability::SubgroupDispatch);
        if let Some(size) = abi.subgroup_size.filter(|_| can_fix_subgroups) {
            mode(ExecutionMode::SubgroupSize, &[size]);
        }
        // OpenCL behaves so without being asked.
        let widths = if self.is_shader { usage.float_widths } else { 0 } | abi.target_width.unwrap_or(0);
        let controls = [
            (Capability::SignedZeroInfNanPreserve, ExecutionMode::SignedZeroInfNanPreserve),
            (Capability::RoundingModeRTE, ExecutionMode::RoundingModeRTE),
            (Capability::DenormPreserve, ExecutionMode::DenormPreserve),
        ];
        for (capability, control) in controls {
            if self.target.has(capability) && self.target.has_extension("SPV_KHR_float_controls") {
                [16, 32, 64]
                    .into_iter()
                    .filter(|width| widths & width != 0)
                    .for_each(|width| mode(control, &[width]));
            }
        }
        // Vulkan takes the size of subgroups with the pipeline, so the function keeps it for the host to read.
        match abi.subgroup_size.filter(|_| !can_fix_subgroups) {
            None => b.remove_attr(op, EntryPointAbi::NAME),
            subgroup_size => {
                b.set_attr(
                    op,
                    EntryPointAbi::NAME,
                    EntryPointAbi { subgroup_size, ..EntryPointAbi::default() },
                );
            }
        }
        Ok(())
    }

    /// Leaves a kernel's parameters only their decorations. Returns no variable.
    fn keep_parameters(&mut self, function: Func) -> Vec<Name> {
        use rspirv::spirv::FunctionParameterAttribute::{ByVal, NoWrite};
        let m = &mut *self.m;
        let Some(mut all) = function.arg_attrs(m) else { return Vec::new() };
        let arguments = m.body(function.op()).map(|entry| m.args(entry).to_vec()).unwrap_or_default();
        for (each, argument) in all.iter_mut().zip(arguments) {
            let given = m.read_attr(*each).unwrap_or(Attrs::EMPTY);
            let mut kept = decorations(m, given);
            let attribute = match Pointer::of(m, m.type_of(argument)) {
                // The host can pass nothing else in that storage.
                Some(Pointer { class: StorageClass::Function, pointee })
                    if Struct::of(m, pointee).is_some() =>
                {
                    Some(ByVal)
                }
                Some(_) if has_flag(m, given, LowerAbi::NON_WRITABLE) => Some(NoWrite),
                _ => None,
            };
            if let Some(attribute) = attribute {
                let value = crate::enums::literal_attr(
                    m,
                    crate::grammar::Kind::FunctionParameterAttribute,
                    attribute as u32,
                );
                kept = m.with_attr(kept, &format!("{ARGUMENT_PREFIX}func_param_attr"), value);
            }
            *each = m.to_attr(kept);
        }
        let empty = m.to_attr(Attrs::EMPTY);
        match all.iter().all(|&each| each == empty) {
            true => m.remove_attr(function.op(), signature::ARG_ATTRS),
            false => m.set_attr(function.op(), signature::ARG_ATTRS, all),
        }
        Vec::new()
    }

    /// Replaces a shader's arguments by variables, and returns their names.
    fn bind_arguments(&mut self, function: Func) -> Result<Vec<Name>> {
        let op = function.op();
        let Some(entry) = self.m.body(op) else { return Ok(Vec::new()) };
        let start = Cursor::start(self.m, entry);
        let (mut variables, mut pushed) = (Vec::new(), Vec::new());
        let arguments = Values::from_slice(self.m.args(entry));
        self.m.retain_args(entry, |_| false);
        for (index, argument) in arguments.into_iter().enumerate() {
            let attrs = self.m.item_attrs(op, signature::ARG_ATTRS, index);
            match has_flag(self.m, attrs, LowerAbi::PUSH_CONSTANT) {
                true => pushed.push(argument),
                false => variables.push(self.bind(function, start, (index, argument), attrs)?),
            }
        }
        if !pushed.is_empty() {
            variables.push(self.push(function, start, &pushed)?);
        }
        self.m.remove_attr(op, signature::ARG_ATTRS);
        let ty = self.m.function_type(&[], &[]);
        self.m.set_attr(op, signature::TYPE, ty);
        Ok(variables)
    }

    fn bind(
        &mut self,
        function: Func,
        start: Cursor,
        (index, argument): (usize, Value),
        attrs: Attrs,
    ) -> Result<Name> {
        let key = (index, self.m.type_of(argument), attrs);
        let binding = match self.bindings.get(&key) {
            Some(&known) => known,
            None => {
                let binding = self.binding(function, key)?;
                *self.bindings.entry(key).or_insert(binding)
            }
        };
        let variable = self.variable(function, ["_arg_", itoa::Buffer::new().format(index)], binding);
        self.read(function, (variable, binding), start, binding.is_wrapped.then_some(0), argument);
        Ok(variable)
    }

    fn binding(&mut self, function: Func, (index, ty, attrs): (usize, Type, Attrs)) -> Result<Binding> {
        let m = &mut *self.m;
        let abi = m.lookup(attrs, InterfaceVarAbi::NAME).and_then(|abi| m.read_attr(abi));
        let abi = abi.unwrap_or(InterfaceVarAbi { set: 0, binding: index as u32, class: None });
        let (pointer, mut notes) = (Pointer::of(m, ty), decorations(m, attrs));
        let Pointer { pointee, class } = pointer
            .unwrap_or(Pointer { pointee: ty, class: abi.class.unwrap_or(StorageClass::StorageBuffer) });
        if !matches!(
            class,
            StorageClass::StorageBuffer | StorageClass::Uniform | StorageClass::UniformConstant
        ) {
            let problem = format!("has argument {index} in {class:?} storage, which the host cannot bind");
            return Err(m.error(function.op(), problem));
        }
        let is_plain_data =
            m.bit_width(m.scalar_type(pointee)).is_some() || Struct::member_count(m, pointee).is_some();
        if class == StorageClass::UniformConstant && is_plain_data {
            let problem = format!(
                "has argument {index} in UniformConstant storage, which holds only images and samplers"
            );
            return Err(m.error(function.op(), problem));
        }
        if pointer.is_none() {
            byte_size_plain(m, function, ty)?;
        }
        let is_wrapped = class != StorageClass::UniformConstant && Struct::member_count(m, pointee).is_none();
        let block = if is_wrapped { types::structure(m, &[(pointee, Some(0))]) } else { pointee };
        if class == StorageClass::StorageBuffer
            && (pointer.is_none() || has_flag(m, attrs, LowerAbi::NON_WRITABLE))
        {
            notes = decorated(m, notes, Decoration::NonWritable, &[]);
        }
        let mut entries = Entries::new();
        for index in 0..m.entries(notes).len() {
            let entry = m.entries(notes)[index];
            let short = m.str(entry.name).strip_prefix(ARGUMENT_PREFIX).map(String::from);
            entries.push(NamedAttr { name: short.map_or(entry.name, |short| m.name(&short)), ..entry });
        }
        for (name, number) in [("binding", abi.binding), ("descriptor_set", abi.set)] {
            entries.push(NamedAttr { name: m.name(name), value: m.to_attr(number) });
        }
        Ok(Binding::new(m, Pointer { pointee: block, class }, entries, is_wrapped))
    }

    fn push(&mut self, function: Func, start: Cursor, arguments: &[Value]) -> Result<Name> {
        let (mut members, mut end) = (Vec::new(), 0u32);
        for &argument in arguments {
            let ty = self.m.type_of(argument);
            let size = byte_size_plain(self.m, function, ty)?;
            let offset = end.next_multiple_of(size.next_power_of_two());
            members.push((ty, Some(offset)));
            end = offset + size;
        }
        let limit = self.target.limits().push_constant_bytes;
        if end > limit {
            let problem = format!("needs {end} bytes of push constants, but the target has {limit}");
            return Err(self.m.error(function.op(), problem));
        }
        let pointee = types::structure(self.m, &members);
        let binding = Binding::new(
            self.m,
            Pointer { pointee, class: StorageClass::PushConstant },
            Entries::new(),
            true,
        );
        let variable = self.variable(function, ["_push_constants", ""], binding);
        for (member, &argument) in (0..).zip(arguments) {
            self.read(function, (variable, binding), start, Some(member), argument);
        }
        Ok(variable)
    }

    /// Adds a variable that is named after `function`, and returns its name.
    fn variable(&mut self, function: Func, [suffix, number]: [&str; 2], binding: Binding) -> Name {
        let m = &mut *self.m;
        let stem = [m.str(function.sym_name(m).0), suffix, number].concat();
        let name = self.symbols.fresh_name(m, &stem);
        let attrs = m.with_attr(binding.attrs, SYMBOL_NAME, Symbol(name));
        self.symbols.insert(name, Builder::before(m, function.op()).op(GlobalVariable::DEF, &[], &[], attrs));
        name
    }

    /// Defines the former `argument` as the address of `variable` or of its `member`, or as what is there.
    fn read(
        &mut self,
        function: Func,
        (variable, binding): (Name, Binding),
        start: Cursor,
        member: Option<i64>,
        argument: Value,
    ) {
        let m = &mut *self.m;
        if !m.is_used(argument) {
            return;
        }
        let (ty, location) = (m.type_of(argument), m.loc(function.op()));
        let is_pointer = Pointer::of(m, ty).is_some();
        let b = &mut Builder::new(m, start, location);
        let named = b.with_attr(Attrs::EMPTY, "variable", SymbolRef(variable));
        let mut last = b.op(AddressOf::DEF, &[], &[binding.pointer], named);
        if let Some(member) = member {
            let part = if is_pointer { ty } else { types::pointer(b, ty, binding.class) };
            let number = *self
                .indices
                .entry(member)
                .or_insert_with(|| b.with_attr(Attrs::EMPTY, "value", member as u32));
            let index = b.op(Constant::DEF, &[], &[Type::I32], number);
            let operands = [b.result(last), b.result(index)];
            last = b.op(op(Opcode::AccessChain), &operands, &[part], Attrs::EMPTY);
        }
        if !is_pointer {
            let address = b.result(last);
            last = b.op(op(Opcode::Load), &[address], &[ty], Attrs::EMPTY);
        }
        m.define_placeholder(argument, last);
    }
}

/// Those of an argument's attributes that are decorations or a name, and not for this pass.
fn decorations(m: &mut Module, attrs: Attrs) -> Attrs {
    let is_kept = |name: &str| match name.strip_prefix(ARGUMENT_PREFIX) {
        Some(short) => !["push_constant", "non_writable"].contains(&short),
        None => name == ARGUMENT_DECORATION,
    };
    let mut kept: Vec<_> =
        m.entries(attrs).iter().filter(|entry| is_kept(m.str(entry.name))).copied().collect();
    m.intern_attrs(&mut kept)
}

/// The bytes of a number, or of a vector of numbers.
fn byte_size_plain(m: &Module, function: Func, ty: Type) -> Result<u32> {
    match (m.bit_width(m.scalar_type(ty)), m.element_count(ty).unwrap_or(1)) {
        (Some(width @ (8 | 16 | 32 | 64)), lanes @ 1..=4) => Ok(width / 8 * lanes as u32),
        _ => {
            let problem = format!("has an argument of type {}, which no buffer can hold", m.show_type(ty));
            Err(m.error(function.op(), problem))
        }
    }
}
