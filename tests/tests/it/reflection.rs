//! A kernel launched from nothing but its reflection, with everything about its arguments left open.

use spvlower::reflect::{Meaning, Slot};
use spvlower_tests::{Arg, kernel, targets};

const SOURCE: &str = "memref<?x?xi16, strided<[?, ?], offset: ?>>";
const RESULT: &str = "memref<3x?xi16, strided<[?, 1], offset: ?>>";

/// What the host knows of a matrix.
struct View {
    shape: [i64; 2],
    strides: [i64; 2],
    offset: i64,
}

impl View {
    fn at(&self, row: i64, column: i64) -> usize {
        (self.offset + row * self.strides[0] + column * self.strides[1]) as usize
    }
}

#[test]
fn each_value_goes_where_the_reflection_says() {
    let arguments = format!(
        "%source: {SOURCE} {{spirv.interface_var_abi = #spirv.interface_var_abi<(1, 6)>}}, %bias: i16, %result: {RESULT}"
    );
    // It transposes, and adds the bias and both of the source's sizes.
    let body = format!(
        "%c0 = arith.constant 0 : index
         %c1 = arith.constant 1 : index
         %rows = memref.dim %source, %c0 : {SOURCE}
         %columns = memref.dim %source, %c1 : {SOURCE}
         %length = memref.dim %result, %c1 : {RESULT}
         %sizes = affine.apply affine_map<(rows, columns) -> (rows * 1000 + columns * 100)>(%rows, %columns)
         %short = arith.index_cast %sizes : index to i16
         %extra = arith.addi %short, %bias : i16
         scf.for %j = %c0 to %length step %c1 {{
           %x = memref.load %source[%j, %i] : {SOURCE}
           %y = arith.addi %x, %extra : i16
           memref.store %y, %result[%i, %j] : {RESULT}
         }}"
    );
    let from = View { shape: [5, 3], strides: [11, 2], offset: 7 };
    let to = View { shape: [3, 4], strides: [6, 1], offset: 9 };
    let input: Vec<i16> = (0..64).collect();
    let mut wanted = vec![0; 32];
    for (row, column) in (0..3).flat_map(|row| (0..4).map(move |column| (row, column))) {
        wanted[to.at(row, column)] = input[from.at(column, row)] + 5300 - 2;
    }

    for target in targets() {
        let compiler = target.compiler();
        let module = compiler.parse("test.mlir", kernel(&arguments, 3, &body)).unwrap();
        let (words, reflection) = compiler.compile_reflected(module).unwrap();
        let entry = &reflection.entry_points[0];

        let given = [Arg::buffer(&input), Arg::scalar(-2i16), Arg::zeros::<i16>(32)];
        let placed = entry.arguments.iter().zip(given).map(|(argument, arg)| match argument.slot {
            Slot::StorageBuffer { set, binding } => arg.at(set, binding),
            _ => arg,
        });
        let mut args: Vec<_> = placed.collect();
        for (position, value) in (0..).zip(&entry.dynamic_values) {
            // The harness packs these in the order in which it gets them.
            let slot = match target.is_opencl() {
                true => Slot::ValueParameter { index: 3 + position },
                false => Slot::PushConstant { offset: 4 * position },
            };
            assert_eq!(value.slot, slot, "{target}");
            let view = if value.argument == 0 { &from } else { &to };
            args.push(Arg::dynamic(match value.meaning {
                Meaning::Size { dimension } => view.shape[dimension],
                Meaning::Offset => view.offset,
                Meaning::Stride { dimension } => view.strides[dimension],
            }));
        }
        assert_eq!(
            target.load_entry(&words, &entry.name).run([1; 3], &args).get::<i16>(2),
            wanted,
            "{target}"
        );
    }
}
