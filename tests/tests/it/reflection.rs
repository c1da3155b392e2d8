//! Kernels launched from nothing but their reflection.

use spvlower::reflect::{Meaning, Slot};
use spvlower_tests::{Arg, kernel, targets};

use crate::memory::{Fields, noise};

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

    for target in targets().iter().filter(|target| !target.is_wgpu()) {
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

/// Each kind of element, with the bits that it takes in a buffer and those of them that hold its value.
#[rustfmt::skip]
const ELEMENTS: [(&str, u32, u32); 24] = [
    ("i1", 8, 1), ("i2", 2, 2), ("i3", 8, 3), ("i4", 4, 4), ("i8", 8, 8), ("ui8", 8, 8), ("i12", 16, 12), ("i16", 16, 16),
    ("i24", 32, 24), ("i32", 32, 32), ("i48", 64, 48), ("i64", 64, 64), ("f4E2M1FN", 4, 4), ("f6E2M3FN", 8, 6),
    ("f6E3M2FN", 8, 6), ("f8E4M3FN", 8, 8), ("f8E5M2", 8, 8), ("f8E8M0FNU", 8, 8), ("f16", 16, 16), ("bf16", 16, 16),
    ("f32", 32, 32), ("f64", 64, 64), ("vector<3xi8>", 24, 24), ("complex<f32>", 64, 64),
];

#[test]
fn a_kernel_finds_each_type_of_element_where_the_reflection_says() {
    const COUNT: usize = 16;
    for target in targets() {
        let elements = ELEMENTS.iter().filter(|(element, ..)| *element != "f64" || target.has("Float64"));
        for &(element, stored_bits, value_bits) in elements {
            let ty = format!("memref<{COUNT}x{element}>");
            let body = format!(
                "%mirror = affine.apply affine_map<(i) -> ({COUNT} - 1 - i)>(%i)
                 %x = memref.load %from[%i] : {ty}
                 memref.store %x, %to[%mirror] : {ty}"
            );
            let source = kernel(&format!("%from: {ty}, %to: {ty}"), COUNT as u32, &body);
            let compiled = target.compiler().build_text("test.mlir", source).unwrap();
            let argument = &compiled.reflection.entry_points[0].arguments[0];
            let (bits, bytes) = (argument.element_bits.unwrap() as usize, argument.bytes.unwrap() as usize);
            assert_eq!((bits, bytes), (stored_bits as usize, COUNT * bits / 8), "{element} on {target}");

            // The host knows only what the reflection says. A float whose exponent has a clear bit is no NaN.
            let exponent_bit = if element.contains('f') { 1 << (value_bits - 2) } else { 0 };
            let mask = (u64::MAX >> (64 - value_bits)) & !exponent_bit;
            let values: Vec<u64> = noise(7, 64, COUNT).into_iter().map(|bits| bits & mask).collect();
            let from = Fields { bits, values: values.clone() }.bytes();
            let pipeline = target.load_reflected(&compiled.words, &compiled.reflection, None);
            let output = pipeline.run([1; 3], &[Arg::buffer(&from), Arg::zeros::<u8>(bytes)]);
            let mirrored = Fields { bits, values: values.into_iter().rev().collect() };
            assert_eq!(output.get::<u8>(1), mirrored.bytes(), "{element} on {target}");
        }
    }
}
