//! Turns source functions into the machine's code.
//!
//! An op that cannot be translated becomes an instruction that fails, so it stops only a run that reaches it. Regions
//! are translated by recursion, as deep as the module's nesting limit allows.

mod affine;
mod arith;
mod arrange;
mod branches;
mod complex;
mod emit;
mod functions;
mod gpu;
mod host;
mod library;
mod loops;
mod matrix;
mod memref;
mod reductions;
mod transfers;
mod views;

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use spvlower::Module;
use spvlower::dialects::gpu::{
    Rotate, Shuffle, SubgroupBroadcast, SubgroupMmaCompute, SubgroupMmaStoreMatrix, SubgroupReduce,
};
use spvlower::ir::{Name, Op, OpDef, OpView, SymbolTable, Type, Value};

use super::code::{Action, Function, FunctionId, Instr, Program, Slot, Slots};
use super::types::{Kind, Numbers, Types};
use crate::Meanings;

/// How many instructions a program may have, beyond a few for each of its ops. Only long vectors come near it.
const BUDGET: usize = 1 << 22;

/// The outcome of translating one op. A refusal follows the op's name in an error.
type Step<T = ()> = Result<T, String>;

/// Where a function runs. One that both sides call is translated for each, since `index` may differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    Host,
    Device,
}

/// The program whose first function is `entry`.
pub(crate) fn translate<'a>(
    m: &'a Module,
    types: Types<'a>,
    meanings: &'a Meanings,
    entry: Op,
    side: Side,
) -> Program {
    let meetings = [
        Shuffle::DEF,
        Rotate::DEF,
        SubgroupBroadcast::DEF,
        SubgroupReduce::DEF,
        SubgroupMmaCompute::DEF,
        SubgroupMmaStoreMatrix::DEF,
    ];
    let mut linker = Linker {
        m,
        types,
        meanings,
        sources: Vec::new(),
        ids: FxHashMap::default(),
        symbols: FxHashMap::default(),
        kinds: FxHashMap::default(),
        uses_subgroups: m.may_have(&meetings),
        budget: BUDGET + 32 * m.op_bound(),
    };
    linker.function(entry, side);
    let (mut functions, mut callers) = (Vec::new(), FxHashMap::<usize, Vec<usize>>::default());
    while let Some(&(op, side)) = linker.sources.get(functions.len()) {
        let mut translator = Translator::new(&mut linker, op, side);
        translator.guarded(op, Translator::function);
        translator
            .callees
            .iter()
            .for_each(|callee| callers.entry(callee.0).or_default().push(functions.len()));
        functions.push(translator.finish());
    }
    // A function cooperates if one that it calls does.
    let mut pending: Vec<usize> = (0..functions.len()).filter(|&id| functions[id].cooperates).collect();
    while let Some(callee) = pending.pop() {
        for caller in callers.remove(&callee).unwrap_or_default() {
            functions[caller].cooperates = true;
            pending.push(caller);
        }
    }
    Program { functions }
}

/// What the translations of a program's functions share.
struct Linker<'a> {
    m: &'a Module,
    types: Types<'a>,
    meanings: &'a Meanings,
    /// The source of each function that has been named so far.
    sources: Vec<(Op, Side)>,
    ids: FxHashMap<(Op, Side), FunctionId>,
    symbols: FxHashMap<Op, SymbolTable>,
    kinds: FxHashMap<Type, Kind>,
    /// Whether lanes may have to meet, so that loops must hold them together.
    uses_subgroups: bool,
    budget: usize,
}

impl Linker<'_> {
    fn function(&mut self, op: Op, side: Side) -> FunctionId {
        *self.ids.entry((op, side)).or_insert_with(|| {
            self.sources.push((op, side));
            FunctionId(self.sources.len() - 1)
        })
    }

    /// The symbol called `name` in the body of `table`.
    fn symbol(&mut self, table: Option<Op>, name: Name) -> Step<Op> {
        let m = self.m;
        let found = table.and_then(|table| {
            self.symbols.entry(table).or_insert_with(|| SymbolTable::new(m, table)).get(name)
        });
        found.ok_or_else(|| format!("names @{}, which is not defined", m.str(name).escape_debug()))
    }
}

type Handler = Box<dyn Fn(&mut Translator<'_, '_>, Op) -> Step + Send + Sync>;

/// How to translate each built-in op.
#[derive(Default)]
struct Handlers(FxHashMap<&'static OpDef, Handler>);

impl Handlers {
    fn add<T: OpView>(
        &mut self,
        handler: impl Fn(&mut Translator<'_, '_>, T) -> Step + Send + Sync + 'static,
    ) {
        self.add_for(T::DEF, move |t, op| handler(t, T::wrap(op)));
    }

    fn add_for(
        &mut self,
        def: &'static OpDef,
        handler: impl Fn(&mut Translator<'_, '_>, Op) -> Step + Send + Sync + 'static,
    ) {
        self.0.insert(def, Box::new(handler));
    }

    /// For ops that change nothing that a program can see.
    fn ignore(&mut self, defs: &[&'static OpDef]) {
        defs.iter().for_each(|def| self.add_for(def, |_, _| Ok(())));
    }
}

static HANDLERS: LazyLock<Handlers> = LazyLock::new(|| {
    let mut handlers = Handlers::default();
    let families = [
        affine::register,
        arith::register,
        arrange::register,
        branches::register,
        complex::register,
        functions::register,
        gpu::register,
        host::register,
        library::register,
        loops::register,
        matrix::register,
        memref::register,
        reductions::register,
        transfers::register,
        views::register,
    ];
    families.iter().for_each(|register| register(&mut handlers));
    handlers
});

/// Translates one function.
struct Translator<'l, 'a> {
    linker: &'l mut Linker<'a>,
    m: &'a Module,
    side: Side,
    /// The op that instructions now come from.
    op: Op,
    code: emit::Code,
    values: FxHashMap<Value, Slots>,
    /// The values of type `index` that come from a constant which 32 bits cannot hold.
    wide: FxHashSet<Value>,
    callees: Vec<FunctionId>,
    /// How many places there are so far where lanes may meet.
    meetings: usize,
    /// What the `vector.mask` around the op adds to it.
    masking: Option<transfers::Masking>,
}

impl<'l, 'a> Translator<'l, 'a> {
    fn new(linker: &'l mut Linker<'a>, op: Op, side: Side) -> Self {
        let (code, values, wide, callees) = Default::default();
        Self { m: linker.m, linker, side, op, code, values, wide, callees, meetings: 0, masking: None }
    }

    fn finish(self) -> Function {
        self.code.finish()
    }

    fn translate(&mut self, op: Op) {
        self.guarded(op, Self::dispatch);
    }

    fn dispatch(&mut self, op: Op) -> Step {
        self.reserve(0)?;
        self.spread_width(op);
        if let Some(meaning) = self.linker.meanings.elementwise_of(self.m.def(op)) {
            return self.user_elementwise(op, meaning);
        }
        match HANDLERS.0.get(self.m.def(op)) {
            Some(handler) => handler(self, op),
            None => Err("cannot be run: it has no meaning in the reference; lower it first".into()),
        }
    }

    /// Whatever is computed from an `index` constant that 32 bits cannot hold is computed in 64.
    fn spread_width(&mut self, op: Op) {
        let m = self.m;
        let is_index = |&value: &Value| m.scalar_type(m.type_of(value)) == Type::INDEX;
        let constant =
            Some(m.result(op)).filter(is_index).and_then(|result| m.as_elements(m.constant(result)?));
        let is_wide_constant =
            constant.is_some_and(|lanes| lanes.iter().any(|&bits| i32::try_from(bits as i64).is_err()));
        if is_wide_constant || self.has_wide_operand() {
            let arguments = m.body(op).map_or(&[][..], |body| m.args(body));
            self.wide.extend(m.results(op).into_iter().chain(arguments.iter().copied()).filter(is_index));
        }
    }

    fn has_wide_operand(&self) -> bool {
        !self.wide.is_empty() && self.m.operands(self.op).iter().any(|operand| self.wide.contains(operand))
    }

    /// Does `step` for `op`. If that is refused, the op becomes a failure.
    fn guarded(&mut self, op: Op, step: impl FnOnce(&mut Self, Op) -> Step) {
        let (outer, start) = (std::mem::replace(&mut self.op, op), self.code.len());
        if let Err(reason) = step(self, op) {
            self.code.truncate(start);
            self.action(Action::Fail(reason));
        }
        self.define_the_rest(op);
        self.op = outer;
    }

    /// Gives slots to the results that have none, which are tokens or never computed, so that their users can be translated.
    fn define_the_rest(&mut self, op: Op) {
        for result in self.m.results(op) {
            if !self.values.contains_key(&result)
                && let Ok(kind) = self.kind(result)
                && self.reserve(kind.slot_count()).is_ok()
            {
                let zero = self.constant(0);
                self.set(result, vec![zero; kind.slot_count()]);
            }
        }
    }

    /// Refuses if there is no room for `count` more instructions.
    fn reserve(&self, count: usize) -> Step {
        match count < self.linker.budget {
            true => Ok(()),
            false => Err(format!(
                "unrolls past the reference's limit of about {BUDGET} scalar operations; tile it"
            )),
        }
    }

    fn kind_of(&mut self, ty: Type) -> Step<Kind> {
        if let Some(kind) = self.linker.kinds.get(&ty) {
            return Ok(kind.clone());
        }
        let kind = self.linker.types.kind(ty)?;
        self.linker.kinds.insert(ty, kind.clone());
        Ok(kind)
    }

    fn kind(&mut self, value: Value) -> Step<Kind> {
        self.kind_of(self.m.type_of(value))
    }

    /// The type of a value that holds numbers.
    fn numbers(&self, value: Value) -> Step<Numbers> {
        self.linker.types.numbers(self.m.type_of(value))
    }

    fn slots(&mut self, value: Value) -> Step<Slots> {
        match self.values.get(&value) {
            Some(slots) => Ok(slots.clone()),
            None => {
                Err(self.kind(value).err().unwrap_or_else(|| "has an operand that is not computed".into()))
            }
        }
    }

    /// The slot of a scalar.
    fn slot(&mut self, value: Value) -> Step<Slot> {
        self.slots(value)?.first().copied().ok_or_else(|| "needs a number".into())
    }

    /// The slots of `values`, one after another.
    fn all_slots(&mut self, values: &[Value]) -> Step<Vec<Slot>> {
        let mut all = Vec::new();
        for &value in values {
            all.extend_from_slice(&self.slots(value)?);
            self.reserve(all.len())?;
        }
        Ok(all)
    }

    fn set(&mut self, value: Value, slots: impl Into<Slots>) {
        let slots = slots.into();
        // A list of slots takes an eighth of the room of as many instructions.
        self.linker.budget = self.linker.budget.saturating_sub(slots.len() / 8);
        self.values.insert(value, slots);
    }

    /// Gives the op that is being translated its one result.
    fn give(&mut self, slots: impl Into<Slots>) -> Step {
        self.set(self.m.result(self.op), slots);
        Ok(())
    }

    /// Shares `slots` out among `values`.
    fn set_all(&mut self, values: impl IntoIterator<Item = Value>, mut slots: &[Slot]) -> Step {
        for value in values {
            let own = slots.split_off(..self.kind(value)?.slot_count()).ok_or("has too few values")?;
            self.set(value, own);
        }
        Ok(())
    }

    /// Gives new slots to `values`, and returns them all.
    fn declare(&mut self, values: impl IntoIterator<Item = Value>) -> Step<Vec<Slot>> {
        let mut all = Vec::new();
        for value in values {
            let count = self.kind(value)?.slot_count();
            self.reserve(count)?;
            let own = self.fresh_slots(count);
            all.extend_from_slice(&own);
            self.set(value, own);
        }
        Ok(all)
    }

    fn action(&mut self, action: Action) {
        self.emit(Instr::Action(Box::new(action)));
    }
}

#[cfg(test)]
mod tests {
    use spvlower::ir::Traits;

    #[test]
    fn every_op_that_a_block_can_run_has_a_handler() {
        let ops = spvlower::dialects::ALL.iter().flat_map(|dialect| dialect.ops());
        let runnable = ops.filter(|def| !def.has(Traits::TERMINATOR) && !def.has(Traits::SYMBOL));
        let unhandled = runnable.filter(|def| !super::HANDLERS.0.contains_key(**def)).map(|def| def.name());
        // SPIR-V has no clusters.
        assert_eq!(unhandled.filter(|name| !name.starts_with("gpu.cluster_")).collect::<Vec<_>>(), [""; 0]);
    }
}
