//! `gpu.subgroup_mma_*`, as the cooperative matrices of `SPV_KHR_cooperative_matrix`.

use spvlower_dialects::arith::AtomicKind;
use spvlower_dialects::gpu::{self, MmaElementwise, MmaMatrix};
use spvlower_ir::{Signedness, Type, TypeKind, Value, Values};
use spvlower_rewrite::{NoMatch, Outcome};
use spvlower_spirv::ops::Variable;
use spvlower_spirv::types::{self, Pointer};
use spvlower_spirv::{CooperativeMatrixLayout, CooperativeMatrixOperands, Opcode, Operand, StorageClass};

use crate::emit::{Emitter, Matcher, Num, Patterns};
use crate::profile::{Element, stored_bits};

/// Vulkan wants rows to start at multiples of this many bits, or of their own size if that is less.
const ROW_ALIGNMENT: u64 = 128;

pub(super) fn populate(patterns: &mut Patterns) {
    patterns.add(load).add(store).add(compute).add(constant).add(elementwise).add(extract).add(insert);
}

/// What a source matrix is, and the type that stands for it.
#[derive(Clone, Copy)]
struct Shape {
    source: MmaMatrix,
    element: Element,
    ty: Type,
}

impl Shape {
    fn of(m: &mut Matcher<'_>, matrix: Value) -> Result<Self, NoMatch> {
        let ty = m.type_of(matrix);
        let source = MmaMatrix::of(m, ty).ok_or("it needs a matrix")?;
        Ok(Self { source, element: m.element(source.element)?, ty: m.convert_type(ty)?[0] })
    }

    /// A variable that holds `matrix`, through which its elements can be reached by any index.
    fn spill(self, e: Emitter<'_>, matrix: Value) -> Value {
        let variable = e.build(|b| Variable::local(b, self.ty));
        e.instruction(Opcode::Store, None, &[variable.into(), matrix.into()]);
        variable
    }

    fn address(self, variable: Value, index: Num<'_>) -> Value {
        let (e, element) = (index.emitter(), index.emitter().value_type(self.element));
        let pointer = e.build(|b| types::pointer(b, element, StorageClass::Function));
        e.value(Opcode::AccessChain, pointer, &[variable, index.value()])
    }

    fn get(self, variable: Value, index: Num<'_>) -> Num<'_> {
        let e = index.emitter();
        e.adopt(
            self.element,
            &[e.value(Opcode::Load, e.value_type(self.element), &[self.address(variable, index)])],
        )
    }

    fn set<'e>(self, variable: Value, index: Num<'e>, x: Num<'e>) {
        index.emitter().instruction(
            Opcode::Store,
            None,
            &[self.address(variable, index).into(), x.value().into()],
        );
    }
}

/// Where a matrix lies in a memref.
struct Placement {
    memref: Value,
    indices: Values,
    layout: CooperativeMatrixLayout,
    stride_bits: u64,
    /// Each row must start at a multiple of this many bits.
    alignment: u64,
}

impl Placement {
    fn new(
        m: &Matcher<'_>,
        shape: Shape,
        (memref, indices): (Value, &[Value]),
        lead_dimension: isize,
        is_transposed: bool,
    ) -> Result<Self, NoMatch> {
        let stored = m.element_type(m.type_of(memref)).ok_or("it needs a memref")?;

        let (layout, run) = match is_transposed {
            true => (CooperativeMatrixLayout::ColumnMajorKHR, shape.source.rows),
            false => (CooperativeMatrixLayout::RowMajorKHR, shape.source.columns),
        };
        let (bits, stored) = (u64::from(shape.element.width()), m.chunks(stored)?);
        let element_bits = u64::from(stored_bits(stored.element())) * stored.lanes() as u64;
        let stride_bits = (lead_dimension as u64).saturating_mul(element_bits);
        let alignment = if m.consumer().has_physical_addressing {
            bits
        } else {
            ROW_ALIGNMENT.min(u64::from(run) * bits)
        };
        if !stride_bits.is_multiple_of(alignment) {
            let (stride, alignment) = (stride_bits / 8, alignment / 8);
            return Err(format!(
                "its `leadDimension` is {stride} bytes, but Vulkan needs a multiple of {alignment}"
            )
            .into());
        }
        Ok(Self { memref, indices: Values::from_slice(indices), layout, stride_bits, alignment })
    }

    /// The pointer, the layout and the stride, which counts what the pointer points to.
    fn operands(&self, e: Emitter<'_>) -> [Operand; 3] {
        let start = e.memref(self.memref).at_values(&self.indices);
        let (pointer, unit_bits) = start.unit();
        // A pointer cannot name a part of a unit.
        let alignment = self.alignment.max(unit_bits.into()).next_power_of_two() as u32;
        if let Some(excess @ 1..) = start.bits_past_multiple(alignment) {
            let (excess, alignment) = (excess / 8, alignment / 8);
            e.refuse(format!(
                "its first element is {excess} bytes past a multiple of {alignment}, where a row must start"
            ));
        }
        let class = e.read(|m| Pointer::of(m, m.type_of(pointer))).map(|pointer| pointer.class);
        let stride = u32::try_from(self.stride_bits / u64::from(unit_bits));
        if matches!(class, Some(StorageClass::Function | StorageClass::Private | StorageClass::Uniform)) {
            e.refuse("a matrix can lie only in a storage buffer or in workgroup memory");
        } else if stride.is_err() || !self.stride_bits.is_multiple_of(unit_bits.into()) {
            e.refuse(format!(
                "its `leadDimension` is no 32-bit count of the {unit_bits}-bit units of its memory"
            ));
        }
        [pointer.into(), self.layout.into(), e.constant(Element::I32, stride.unwrap_or(0)).value().into()]
    }
}

fn load(op: gpu::SubgroupMmaLoadMatrix, mut m: Matcher<'_>) -> Outcome {
    let result = op.result(&m);
    let shape = Shape::of(&mut m, result)?;
    let start = (op.memref(&m), op.indices(&m));
    let placement = Placement::new(&m, shape, start, op.lead_dimension(&m), op.transpose(&m).is_some())?;
    m.emit(|e| {
        e.map(
            result,
            &[e.instruction_value(Opcode::CooperativeMatrixLoadKHR, shape.ty, &placement.operands(e))],
        );
    })
}

fn store(op: gpu::SubgroupMmaStoreMatrix, mut m: Matcher<'_>) -> Outcome {
    let matrix = op.matrix(&m);
    let shape = Shape::of(&mut m, matrix)?;
    let start = (op.memref(&m), op.indices(&m));
    let placement = Placement::new(&m, shape, start, op.lead_dimension(&m), op.transpose(&m).is_some())?;
    if placement.stride_bits == 0 {
        return Err("its `leadDimension` is 0, so all its rows would be stored in one place".into());
    }
    m.emit(|e| {
        let [pointer, layout, stride] = placement.operands(e);
        let operands = [pointer, e.values(matrix)[0].into(), layout, stride];
        e.instruction(Opcode::CooperativeMatrixStoreKHR, None, &operands);
    })
}

fn compute(op: gpu::SubgroupMmaCompute, mut m: Matcher<'_>) -> Outcome {
    use CooperativeMatrixOperands as Flags;
    let (matrices, result) = ([op.lhs(&m), op.rhs(&m), op.acc(&m), op.result(&m)], op.result(&m));
    let flags = [
        Flags::MATRIX_A_SIGNED_COMPONENTS_KHR,
        Flags::MATRIX_B_SIGNED_COMPONENTS_KHR,
        Flags::MATRIX_C_SIGNED_COMPONENTS_KHR,
        Flags::MATRIX_RESULT_SIGNED_COMPONENTS_KHR,
    ];
    let mut signed = Flags::empty();
    for (matrix, flag) in matrices.into_iter().zip(flags) {
        let element = Shape::of(&mut m, matrix)?.source.element;
        let is_signed = |signedness| signedness != Signedness::Unsigned;
        signed.set(
            flag,
            matches!(*m.type_kind(element), TypeKind::Int { signedness, .. } if is_signed(signedness)),
        );
    }
    let ty = Shape::of(&mut m, result)?.ty;
    m.emit(|e| {
        let mut operands: Vec<Operand> =
            matrices[..3].iter().map(|&matrix| e.values(matrix)[0].into()).collect();
        operands.extend((!signed.is_empty()).then(|| Operand::from(signed)));
        e.map(result, &[e.instruction_value(Opcode::CooperativeMatrixMulAddKHR, ty, &operands)]);
    })
}

fn constant(op: gpu::SubgroupMmaConstantMatrix, mut m: Matcher<'_>) -> Outcome {
    let (value, result) = (op.value(&m), op.result(&m));
    let ty = Shape::of(&mut m, result)?.ty;
    m.emit(|e| e.map(result, &[e.value(Opcode::CompositeConstruct, ty, &[e.num(value).value()])]))
}

fn elementwise(op: gpu::SubgroupMmaElementwise, mut m: Matcher<'_>) -> Outcome {
    use MmaElementwise::*;
    let (kind, args, result) = (op.kind(&m), Values::from_slice(op.args(&m)), op.result(&m));
    let shape = Shape::of(&mut m, result)?;
    m.emit(|e| {
        let args: Values = args.iter().map(|&arg| e.values(arg)[0]).collect();
        let whole = |opcode| e.value(opcode, shape.ty, &args);
        let value = match kind {
            AddF => whole(Opcode::FAdd),
            SubF => whole(Opcode::FSub),
            MulF => whole(Opcode::FMul),
            DivF => whole(Opcode::FDiv),
            NegateF => whole(Opcode::FNegate),
            AddI => whole(Opcode::IAdd),
            SubI => whole(Opcode::ISub),
            MulI => whole(Opcode::IMul),
            DivS => whole(Opcode::SDiv),
            DivU => whole(Opcode::UDiv),
            NegateS => whole(Opcode::SNegate),
            ExtF if e.read(|m| m.type_of(args[0])) == shape.ty => args[0],
            ExtF => whole(Opcode::FConvert),
            MaxF => by_elements(e, shape, AtomicKind::MaximumF, [args[0], args[1]]),
            MinF => by_elements(e, shape, AtomicKind::MinimumF, [args[0], args[1]]),
        };
        e.map(result, &[value]);
    })
}

/// Combines two matrices where no instruction does: each invocation goes through the elements that it holds.
fn by_elements(e: Emitter<'_>, shape: Shape, kind: AtomicKind, matrices: [Value; 2]) -> Value {
    let [left, right] = matrices.map(|matrix| shape.spill(e, matrix));
    let length = e.instruction_value(Opcode::CooperativeMatrixLengthKHR, Type::I32, &[shape.ty.into()]);
    e.for_range(e.constant(Element::I32, 0), e.adopt(Element::I32, &[length]), (), |index, ()| {
        shape.set(left, index, shape.get(left, index).combine(kind, shape.get(right, index)));
    });
    e.value(Opcode::Load, shape.ty, &[left])
}

fn only_index(indices: &[Value]) -> Result<Value, NoMatch> {
    match *indices {
        [index] => Ok(index),
        _ => Err("SPIR-V numbers the elements of an invocation by one index".into()),
    }
}

fn literal(index: Num<'_>) -> Option<u32> {
    index.as_bits()?.try_into().ok()
}

fn extract(op: gpu::SubgroupMmaExtractThreadLocal, mut m: Matcher<'_>) -> Outcome {
    let (matrix, index, result) = (op.matrix(&m), only_index(op.indices(&m))?, op.result(&m));
    let shape = Shape::of(&mut m, matrix)?;
    m.emit(|e| {
        let (matrix, index) = (e.values(matrix)[0], e.num(index));
        match literal(index) {
            Some(index) => e.map(result, &[e.extract(matrix, index as usize, e.value_type(shape.element))]),
            None => e.set(result, [shape.get(shape.spill(e, matrix), index)]),
        }
    })
}

fn insert(op: gpu::SubgroupMmaInsertThreadLocal, mut m: Matcher<'_>) -> Outcome {
    let (value, matrix, index, result) =
        (op.value(&m), op.matrix(&m), only_index(op.indices(&m))?, op.result(&m));
    let shape = Shape::of(&mut m, matrix)?;
    m.emit(|e| {
        let (x, matrix, index) = (e.num(value), e.values(matrix)[0], e.num(index));
        let changed = match literal(index) {
            Some(index) => e.instruction_value(
                Opcode::CompositeInsert,
                shape.ty,
                &[x.value().into(), matrix.into(), index.into()],
            ),
            None => {
                let variable = shape.spill(e, matrix);
                shape.set(variable, index, x);
                e.value(Opcode::Load, shape.ty, &[variable])
            }
        };
        e.map(result, &[changed]);
    })
}
