//! How arguments reach a kernel.

use spvlower_tests::{Arg, bf16, disassemble, f16, has_tools, targets, vulkan_targets};

use super::*;

#[test]
fn scalars_keep_their_own_bytes() {
    let scalars = [
        ("i1", "extui", Arg::scalar(true), 1),
        ("i8", "extsi", Arg::scalar(-3i8), -3),
        ("i16", "extui", Arg::scalar(-2i16), 65534),
        ("i32", "extsi", Arg::scalar(-7), -7),
        ("index", "index_cast", Arg::index(-9), -9),
        ("f16", "fptosi", Arg::scalar(f16::from_f32(-1234.0)), -1234),
        ("bf16", "fptosi", Arg::scalar(bf16::from_f32(768.0)), 768),
        ("f32", "fptosi", Arg::scalar(5e6f32), 5_000_000),
    ];
    let mut parameters = String::from("%out: memref<9xi64>, %long: i64");
    let mut body = String::from("memref.store %long, %out[%c0] : memref<9xi64>\n");
    let (mut args, mut wanted) = (vec![Arg::zeros::<i64>(9), Arg::scalar(-5i64 << 40)], vec![-5i64 << 40]);
    for (n, (ty, cast, arg, value)) in (1..).zip(scalars) {
        parameters += &format!(", %x{n}: {ty}");
        body += &format!(
            "%y{n} = arith.{cast} %x{n} : {ty} to i64\n%at{n} = arith.constant {n} : index\n\
             memref.store %y{n}, %out[%at{n}] : memref<9xi64>\n"
        );
        args.push(arg);
        wanted.push(value);
    }
    let body = format!("%first = arith.cmpi eq, %id, %c0 : index\nscf.if %first {{\n{body}}}");
    for target in targets() {
        assert_eq!(
            target.run(&module("", &parameters, &body), [1; 3], &args).get::<i64>(0),
            wanted,
            "{target}"
        );
    }
}

#[test]
fn sizes_come_before_offsets_and_strides() {
    let (first, second) = ("memref<?x4xi32, strided<[?, 1], offset: ?>>", "memref<?x?xi32>");
    let third = "memref<?xi32, strided<[?], offset: ?>>";
    let body = format!(
        "%rows = memref.dim %a, %c0 : {first}
         %row = arith.subi %rows, %c1 : index
         %x = memref.load %a[%row, %c2] : {first}
         %y = memref.load %b[%c1, %id] : {second}
         %sum = arith.addi %x, %y : i32
         memref.store %sum, %out[%id] : {third}"
    );
    let text = module("", &format!("%a: {first}, %b: {second}, %out: {third}"), &body);
    let numbers: Vec<i32> = (0..64).collect();
    let mut args = vec![Arg::buffer(&numbers), Arg::buffer(&numbers), Arg::zeros::<i32>(35)];
    args.extend([3, 2, 20, 16, 5, 10, 3, 2].map(Arg::dynamic));
    let mut wanted = vec![0; 35];
    (0..16).for_each(|id| wanted[3 + 2 * id] = (5 + 2 * 10 + 2) + (20 + id as i32));
    for target in targets() {
        assert_eq!(target.run(&text, [1; 3], &args).get::<i32>(2), wanted, "{target}");
    }
}

#[test]
fn an_argument_can_name_its_binding() {
    let abi =
        |set, binding| format!("{{spirv.interface_var_abi = #spirv.interface_var_abi<({set}, {binding})>}}");
    let parameters = format!("%x: i8 {}, %out: memref<16xi8> {}", abi(1, 4), abi(0, 7));
    let text = module("", &parameters, "memref.store %x, %out[%id] : memref<16xi8>");
    for target in vulkan_targets() {
        let output = target.run(&text, [1; 3], &[Arg::scalar(9u8).at(1, 4), Arg::zeros::<u8>(16).at(0, 7)]);
        assert_eq!(output.get::<u8>(1), [9; 16], "{target}");
    }
}

#[test]
fn only_buffers_that_nothing_writes_are_read_only() {
    let body = "%view = memref.cast %to : memref<4xi32> to memref<?xi32>
        memref.copy %from, %view : memref<4xi32> to memref<?xi32>";
    let words = compile(&module("", "%from: memref<4xi32>, %to: memref<4xi32>", body)).unwrap();
    if has_tools() {
        let text = disassemble(&words);
        let decorated = |suffix: &str| -> Vec<_> {
            text.lines()
                .filter_map(|line| line.trim().strip_prefix("OpDecorate ")?.strip_suffix(suffix))
                .collect()
        };
        assert_eq!(decorated(" NonWritable"), decorated(" Binding 0"), "{text}");
    }
}

#[test]
fn limits_are_errors_with_both_numbers() {
    let sized = |size| module("", "", "").replace("[16, 1, 1]", size);
    assert_refused(&sized("[16, 16, 1]"), "has 256 invocations, but the target allows 128");
    assert_refused(&sized("[1, 1, 65]"), "is [1, 1, 65], but the target allows [1, 1, 1] to [128, 128, 64]");
}
