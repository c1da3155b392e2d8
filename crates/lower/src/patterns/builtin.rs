//! What front ends leave behind: casts between integers which differ only in signedness, which no op reads from a type,
//! and tensors that were not bufferized.

use spvlower_dialects::{tensor, vector};
use spvlower_ir::builtin::UnrealizedCast;
use spvlower_ir::{Type, TypeKind};
use spvlower_rewrite::Outcome;

use crate::analysis::differ_only_in_sign;
use crate::emit::{Matcher, Patterns};

pub(crate) fn populate(patterns: &mut Patterns) {
    patterns.add(cast);
    patterns.refuse(tensor::Extract::DEF, "only a constant tensor can be read; bufferize any other first");
    patterns.refuse(vector::Print::DEF, "only host code can print so; use `gpu.printf`");
}

fn cast(op: UnrealizedCast, m: Matcher<'_>) -> Outcome {
    let (inputs, outputs) = (op.inputs(&m).to_vec(), op.outputs(&m));
    let (from, to) = (m.types_of(&inputs), m.types_of(outputs));
    let frame = |ty: Type| match m.type_kind(ty) {
        TypeKind::MemRef { shape, layout, space, element } => (Some((shape, *layout, *space)), *element),
        _ => (None, ty),
    };
    let are_alike = |(&a, &b): (&Type, &Type)| {
        frame(a).0 == frame(b).0 && differ_only_in_sign(&m, frame(a).1, frame(b).1)
    };
    if from.len() != to.len() || !from.iter().zip(&to).all(are_alike) {
        let (from, to) = (m.show_types(&from), m.show_types(&to));
        return Err(format!(
            "it casts ({from}) to ({to}), but only the signedness of integers can be cast away"
        )
        .into());
    }
    m.emit(|e| outputs.iter().zip(inputs).for_each(|(output, input)| e.map(output, &e.values(input))))
}
