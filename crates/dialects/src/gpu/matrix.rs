//! Matrices that a subgroup holds and multiplies together.

use spvlower_ir::def::{Directive, EnumForm, Rule, TypeClass, TypeDef, Unit};
use spvlower_ir::text::{Parser, Printer};
use spvlower_ir::*;

use crate::later::CLAUSES;
use crate::rules::{ANY, INDEX, MEMREF};

/// The part that a matrix plays in `A * B + C`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MmaOperand {
    /// `"AOp"`
    A,
    /// `"BOp"`
    B,
    /// `"COp"`, which is also the result.
    C,
}

impl MmaOperand {
    fn name(self) -> &'static str {
        ["AOp", "BOp", "COp"][self as usize]
    }

    fn from_name(name: &str) -> Option<Self> {
        [Self::A, Self::B, Self::C].into_iter().find(|operand| operand.name() == name)
    }
}

/// The type `!gpu.mma_matrix<16x16xf16, "AOp">`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MmaMatrix {
    /// The number of rows.
    pub rows: u32,
    /// The number of columns.
    pub columns: u32,
    /// The type of an element.
    pub element: Type,
    /// The part that it plays.
    pub operand: MmaOperand,
}

impl MmaMatrix {
    /// The matrix type that `ty` is, if it is one.
    pub fn of(m: &Module, ty: Type) -> Option<Self> {
        let &[rows, columns, element, operand] = m.type_params(ty, &MMA_MATRIX)? else { return None };
        Some(Self {
            rows: m.read_attr(rows)?,
            columns: m.read_attr(columns)?,
            element: m.read_attr(element)?,
            operand: MmaOperand::from_name(m.as_str(operand)?)?,
        })
    }

    /// The id of this type.
    pub fn intern(self, m: &mut Module) -> Type {
        let operand = m.string_attr(self.operand.name());
        let params = [m.to_attr(self.rows), m.to_attr(self.columns), m.to_attr(self.element), operand];
        m.dialect_type(&MMA_MATRIX, &params)
    }
}

pub(super) static MMA_MATRIX: TypeDef = TypeDef {
    name: "gpu.mma_matrix",
    parse: |p| p.angled(parse_matrix).map(|matrix| matrix.intern(&mut p.m)),
    print: print_matrix,
};

fn parse_matrix(p: &mut Parser<'_>) -> Result<MmaMatrix> {
    let start = p.position();
    let (rows, columns) = match p.shape()?[..] {
        [rows @ 1..=0x7fff_ffff, columns @ 1..=0x7fff_ffff] => (rows as u32, columns as u32),
        _ => return Err(p.error_at(start, "a matrix has two fixed sizes")),
    };
    let (start, element) = (p.position(), p.ty()?);
    if p.m.bit_width(element).is_none() {
        return Err(p.error_at(start, "a matrix holds integers or floats"));
    }
    p.expect(",")?;
    let (start, operand) = (p.position(), MmaOperand::from_name(&p.string()?));
    let operand = operand.ok_or_else(|| p.error_at(start, r#"expected "AOp", "BOp" or "COp""#))?;
    Ok(MmaMatrix { rows, columns, element, operand })
}

fn print_matrix(ty: Type, p: &mut Printer<'_>) {
    if let Some(MmaMatrix { rows, columns, element, operand }) = MmaMatrix::of(p.m, ty) {
        p.display(format_args!("<{rows}x{columns}x"));
        p.ty(element);
        p.list(", ", [operand.name()], ">", Printer::string);
    }
}

enum_attr! {
    /// What a [`SubgroupMmaElementwise`] does to each element.
    pub enum MmaElementwise = "gpu.mma_element_wise", EnumForm::Bracketed {
        AddF = 0 "addf", MulF = 1 "mulf", SubF = 2 "subf", MaxF = 3 "maxf", MinF = 4 "minf", DivF = 5 "divf",
        AddI = 6 "addi", MulI = 7 "muli", SubI = 8 "subi", DivS = 9 "divs", DivU = 10 "divu",
        NegateF = 11 "negatef", NegateS = 12 "negates", ExtF = 13 "extf",
    }
}

const MATRIX: Rule = Rule::In(&TypeClass {
    description: "a `!gpu.mma_matrix`",
    contains: |m, ty| MmaMatrix::of(m, ty).is_some(),
});

op! {
    /// Reads a matrix whose rows, or with `transpose` whose columns, lie `lead_dimension` elements apart.
    /// Those are elements of the memref, whose type need not be that of the matrix.
    pub SubgroupMmaLoadMatrix = "gpu.subgroup_mma_load_matrix" {
        operands: [memref: One(MEMREF), indices: Many(INDEX)],
        results: [result: One(MATRIX)],
        attrs: [lead_dimension as "leadDimension": isize],
        options: [transpose: Unit],
        traits: [READS],
        effects: [memref: READ],
        format: "$memref `[` $indices `]` custom<Clauses>() attr-dict `:` type($memref) `->` type($result)",
        directives: [CLAUSES],
        verify: |op: SubgroupMmaLoadMatrix, v| verify_access(v, op.memref(v), op.indices(v), op.lead_dimension(v)),
    }

    /// Writes a matrix as [`SubgroupMmaLoadMatrix`] reads one.
    pub SubgroupMmaStoreMatrix = "gpu.subgroup_mma_store_matrix" {
        operands: [matrix: One(MATRIX), memref: One(MEMREF), indices: Many(INDEX)],
        attrs: [lead_dimension as "leadDimension": isize],
        options: [transpose: Unit],
        effects: [memref: WRITE],
        format: "$matrix `,` $memref `[` $indices `]` custom<Clauses>() attr-dict \
                 `:` type($matrix) `,` type($memref)",
        directives: [CLAUSES],
        verify: |op: SubgroupMmaStoreMatrix, v| verify_access(v, op.memref(v), op.indices(v), op.lead_dimension(v)),
    }

    /// `lhs * rhs + acc`. The two flags repeat how the factors were loaded.
    pub SubgroupMmaCompute = "gpu.subgroup_mma_compute" {
        operands: [lhs: One(MATRIX), rhs: One(MATRIX), acc: One(Rule::Same("result"))],
        results: [result: One(MATRIX)],
        options: [a_transpose: Unit, b_transpose: Unit],
        traits: [READS],
        format: "$lhs `,` $rhs `,` $acc custom<Clauses>() attr-dict \
                 `:` type($lhs) `,` type($rhs) `->` type($result)",
        directives: [CLAUSES],
        verify: verify_compute,
    }

    /// A matrix with `value` in every element.
    pub SubgroupMmaConstantMatrix = "gpu.subgroup_mma_constant_matrix" {
        operands: [value: One(ANY)],
        results: [result: One(MATRIX)],
        traits: [PURE],
        format: "$value attr-dict `:` type($result) custom<Element>()",
        directives: [Directive::read_only("Element", imply_element)],
        verify: |op: SubgroupMmaConstantMatrix, v| verify_element(v, op.result(v), op.value(v)),
    }

    /// Applies `kind` to matching elements of `args`.
    pub SubgroupMmaElementwise = "gpu.subgroup_mma_elementwise" {
        operands: [args: Many(MATRIX)],
        results: [result: One(MATRIX)],
        attrs: [kind as "opType": MmaElementwise],
        traits: [PURE],
        format: "$opType $args attr-dict `:` functional-type($args, $result)",
        verify: verify_elementwise,
    }

    /// One of the elements that this invocation holds. Which those are is up to the device.
    pub SubgroupMmaExtractThreadLocal = "gpu.subgroup_mma_extract_thread_local" {
        operands: [matrix: One(MATRIX), indices: Many(INDEX)],
        results: [result: One(ANY)],
        traits: [PURE],
        format: "$matrix `[` $indices `]` attr-dict `:` type($matrix) `->` type($result)",
        verify: |op: SubgroupMmaExtractThreadLocal, v| verify_element(v, op.matrix(v), op.result(v)),
    }

    /// `matrix` with one of the elements that this invocation holds replaced.
    pub SubgroupMmaInsertThreadLocal = "gpu.subgroup_mma_insert_thread_local" {
        operands: [value: One(ANY), matrix: One(MATRIX), indices: Many(INDEX)],
        results: [result: One = Rule::Same("matrix")],
        traits: [PURE],
        format: "$value `,` $matrix `[` $indices `]` attr-dict `:` type($value) `,` type($matrix) `->` type($result)",
        verify: |op: SubgroupMmaInsertThreadLocal, v| verify_element(v, op.matrix(v), op.value(v)),
    }
}

/// The text does not state the type of a constant matrix's value, which an unknown op may have made.
fn imply_element(p: &mut Parser<'_>, state: &mut OpState, _: &[&'static str]) -> Result<()> {
    if let (&[value], &[ty]) = (state.operands("value"), state.results("result"))
        && let Some(matrix) = MmaMatrix::of(&p.m, ty)
    {
        p.imply_type(value, matrix.element);
    }
    Ok(())
}

fn matrix(v: &Verifier<'_>, value: Value) -> Result<MmaMatrix, String> {
    MmaMatrix::of(v, v.type_of(value)).ok_or_else(|| "needs a `!gpu.mma_matrix`".into())
}

fn verify_access(v: &Verifier<'_>, memref: Value, indices: &[Value], lead_dimension: isize) -> Verdict {
    let ty = v.type_of(memref);
    let rank = v.shape(ty).unwrap_or_default().len();
    if indices.len() != rank {
        Err(format!("needs {rank} indices, but has {}", indices.len()))
    } else if v
        .strides_and_offset(ty)
        .is_none_or(|(strides, _)| strides.last().is_some_and(|&last| last != 1))
    {
        Err("needs a memref whose last stride is 1".into())
    } else if u32::try_from(lead_dimension).is_err() {
        Err(format!("needs a `leadDimension` from 0 to {}, but it is {lead_dimension}", u32::MAX))
    } else {
        Ok(())
    }
}

fn verify_element(v: &Verifier<'_>, of: Value, element: Value) -> Verdict {
    v.expect_types("elements", &[v.type_of(element)], &[matrix(v, of)?.element])
}

fn verify_compute(op: SubgroupMmaCompute, v: &Verifier<'_>) -> Verdict {
    let (a, b, c) = (matrix(v, op.lhs(v))?, matrix(v, op.rhs(v))?, matrix(v, op.acc(v))?);
    if [a.operand, b.operand, c.operand] != [MmaOperand::A, MmaOperand::B, MmaOperand::C] {
        Err(r#"needs matrices that are "AOp", "BOp" and "COp", in that order"#.into())
    } else if (a.rows, a.columns, b.columns) != (c.rows, b.rows, c.columns) {
        Err("needs matrices of sizes MxK, KxN and MxN".into())
    } else {
        Ok(())
    }
}

fn verify_elementwise(op: SubgroupMmaElementwise, v: &Verifier<'_>) -> Verdict {
    use MmaElementwise::*;
    let (kind, result) = (op.kind(v), matrix(v, op.result(v))?);
    let count = if matches!(kind, NegateF | NegateS | ExtF) { 1 } else { 2 };
    let is_for_floats = matches!(kind, AddF | MulF | SubF | MaxF | MinF | DivF | NegateF | ExtF);
    if op.args(v).len() != count {
        return Err(format!("needs {count} operands, but has {}", op.args(v).len()));
    }
    for &arg in op.args(v) {
        let arg = matrix(v, arg)?;
        let element = if kind == ExtF { arg.element } else { result.element };
        if arg != (MmaMatrix { element, ..result }) {
            return Err("needs operands of the type of its result".into());
        } else if [arg, result].iter().any(|each| v.float_kind(each.element).is_some() != is_for_floats) {
            return Err(format!("needs matrices of {}", if is_for_floats { "floats" } else { "integers" }));
        }
    }
    Ok(())
}
