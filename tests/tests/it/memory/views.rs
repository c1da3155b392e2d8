//! Views, copies, allocations and globals.

use spvlower_tests::{Arg, TestTarget, f16, kernel, targets};

use super::{all_targets, small_constants};

fn ramp(count: i32) -> Vec<i32> {
    (0..count).collect()
}

/// Runs `body` once on `%in`, which holds 0, 1, 2 and so on, and compares the start of `%out` with `wanted`.
fn check(input: &str, dynamic: &[i64], body: &str, wanted: &[i32]) {
    let arguments = format!("%in: {input}, %out: memref<{}xi32>, %two: index", wanted.len());
    let source = kernel(&arguments, 1, &(small_constants() + body));
    let mut args = vec![Arg::buffer(&ramp(128)), Arg::zeros::<i32>(wanted.len()), Arg::index(2)];
    args.extend(dynamic.iter().map(|&number| Arg::dynamic(number)));
    for target in targets().iter().filter(|target| target.name() == "minimal" || target.is_opencl()) {
        assert_eq!(target.run(&source, [1; 3], &args).get::<i32>(1), wanted, "{target}");
    }
}

#[test]
fn windows_and_transposes_of_a_dynamic_layout() {
    let input = "memref<?x?xi32, strided<[?, 1], offset: ?>>";
    let (window, turned) =
        ("memref<2x3xi32, strided<[?, 2], offset: ?>>", "memref<3x2xi32, strided<[2, ?], offset: ?>>");
    let body = format!(
        "%window = memref.subview %in[1, %two] [2, 3] [%two, 2] : {input} to {window}
         %turned = memref.transpose %window (a, b) -> (b, a) : {window} to {turned}
         %grid = memref.expand_shape %out [[0, 1]] output_shape [3, 2] : memref<6xi32> into memref<3x2xi32>
         memref.copy %turned, %grid : {turned} to memref<3x2xi32>"
    );
    check(input, &[5, 8, 3, 10], &body, &[15, 35, 17, 37, 19, 39]);
}

#[test]
fn a_negative_step_reverses() {
    let back = "memref<5xi32, strided<[-1], offset: 7>>";
    let body = format!(
        "%back = memref.subview %in[7] [5] [-1] : memref<9xi32> to {back}
         memref.copy %back, %out : {back} to memref<5xi32>"
    );
    check("memref<9xi32>", &[], &body, &[7, 6, 5, 4, 3]);
}

#[test]
fn collapsing_skips_a_size_that_turns_out_to_be_one() {
    let (input, flat) = ("memref<?x?xi32, strided<[?, ?]>>", "memref<?xi32, strided<[?]>>");
    let body = format!(
        "%flat = memref.collapse_shape %in [[0, 1]] : {input} into {flat}
         memref.copy %flat, %out : {flat} to memref<3xi32>"
    );
    check(input, &[3, 1, 7, 1], &body, &[0, 7, 14]);
    check(input, &[1, 3, 7, 2], &body, &[0, 2, 4]);
}

#[test]
fn numbers_survive_a_cast_to_no_rank() {
    let (input, open) = ("memref<3x?x5xi32>", "memref<?x?x?xi32, strided<[?, ?, ?], offset: ?>>");
    let mut body = format!(
        "%any = memref.cast %in : {input} to memref<*xi32>
         %n0 = memref.rank %any : memref<*xi32>
         %n1 = memref.dim %any, %two : memref<*xi32>
         %open = memref.cast %any : memref<*xi32> to {open}
         %base, %n2, %n3, %n4, %n5, %n6, %n7, %n8 = memref.extract_strided_metadata %open
           : {open} -> memref<i32>, index, index, index, index, index, index, index\n"
    );
    for k in 0..9 {
        body += &format!("%v{k} = arith.index_cast %n{k} : index to i32\n");
        body += &format!("memref.store %v{k}, %out[%c{k}] : memref<9xi32>\n");
    }
    check(input, &[4], &body, &[3, 5, 0, 3, 4, 5, 20, 5, 1]);
}

#[test]
fn a_reshape_and_an_allocation_of_bounded_size() {
    let body = "%shape = memref.alloca() : memref<2xindex>
                memref.store %c6, %shape[%c0] : memref<2xindex>
                memref.store %two, %shape[%c1] : memref<2xindex>
                %pairs = memref.reshape %in(%shape) : (memref<12xi32>, memref<2xindex>) -> memref<?x?xi32>
                %size = arith.minsi %two, %c8 : index
                %row = memref.subview %pairs[4, 0] [1, %size] [1, 1]
                  : memref<?x?xi32> to memref<?xi32, strided<[1], offset: ?>>
                memref.alloca_scope {
                  %tile = memref.alloc(%size) : memref<?xi32>
                  memref.copy %row, %tile : memref<?xi32, strided<[1], offset: ?>> to memref<?xi32>
                  memref.copy %tile, %out : memref<?xi32> to memref<2xi32>
                  memref.dealloc %tile : memref<?xi32>
                }";
    check("memref<12xi32>", &[], body, &[8, 9]);
}

#[test]
fn a_transfer_and_a_reallocation_copy() {
    let body = "%tag = memref.alloc() : memref<1xi32>
                %short = memref.alloc() : memref<3xi32>
                memref.dma_start %in[%c1, %two], %short[%c0], %c3, %tag[%c0]
                  : memref<2x6xi32>, memref<3xi32>, memref<1xi32>
                memref.dma_wait %tag[%c0], %c3 : memref<1xi32>
                %long = memref.realloc %short : memref<3xi32> to memref<4xi32>
                %last = arith.constant -1 : i32
                memref.store %last, %long[%c3] : memref<4xi32>
                memref.copy %long, %out : memref<4xi32> to memref<4xi32>";
    check("memref<2x6xi32>", &[], body, &[8, 9, 10, -1]);
}

#[test]
fn one_buffer_of_bytes_is_viewed_at_many_types() {
    let body = small_constants()
        + "%halves = memref.view %arena[%c2][] : memref<32xi8> to memref<1xf16>
           %rest = memref.view %arena[%four][] : memref<32xi8> to memref<28xi8>
           %long = memref.view %rest[%c4][] : memref<28xi8> to memref<i64>
           %pairs = memref.view %arena[%c16][%four] : memref<32xi8> to memref<?xcomplex<f16>>
           %float = memref.view %rest[%c0][] : memref<28xi8> to memref<f32>
           %h = memref.load %halves[%c0] : memref<1xf16>
           %f = arith.extf %h : f16 to f32
           memref.store %f, %float[] : memref<f32>
           %b = memref.load %arena[%c1] : memref<32xi8>
           %l = arith.extsi %b : i8 to i64
           memref.store %l, %long[] : memref<i64>
           %z = memref.load %pairs[%c0] : memref<?xcomplex<f16>>
           memref.store %z, %pairs[%c3] : memref<?xcomplex<f16>>";
    let mut bytes: Vec<u8> = (0..32).collect();
    bytes[1] = -3i8 as u8;
    bytes[2..4].copy_from_slice(&f16::from_f32(1.5).to_le_bytes());
    let args = [Arg::buffer(&bytes), Arg::index(4)];
    bytes[4..8].copy_from_slice(&1.5f32.to_le_bytes());
    bytes[8..16].copy_from_slice(&(-3i64).to_le_bytes());
    bytes.copy_within(16..20, 28);
    for target in all_targets() {
        let output = target.run(&kernel("%arena: memref<32xi8>, %four: index", 1, &body), [1; 3], &args);
        assert_eq!(output.get::<u8>(0), bytes, "{target}");
    }
}

#[test]
fn a_copy_of_bytes_leaves_the_rest_of_its_words_alone() {
    let part = "memref<2x8xi8, strided<[11, 1], offset: ?>>";
    let body = format!(
        "%part = memref.subview %out[1, %at] [2, 8] [1, 1] : memref<4x11xi8> to {part}
         memref.copy %in, %part : memref<2x8xi8> to {part}"
    );
    let source = kernel("%in: memref<2x8xi8>, %out: memref<4x11xi8>, %at: index", 1, &body);
    let (input, mut wanted): (Vec<u8>, _) = ((1..=16).collect(), [255u8; 44]);
    let args = [Arg::buffer(&input), Arg::buffer(&wanted), Arg::index(1)];
    wanted[12..20].copy_from_slice(&input[..8]);
    wanted[23..31].copy_from_slice(&input[8..]);
    for target in all_targets() {
        assert_eq!(target.run(&source, [1; 3], &args).get::<u8>(1), wanted, "{target}");
    }
}

/// A kernel that copies each `%in[%i]`th element of a constant table to `%out[%i]`.
fn lookup(ty: &str, values: &[i64]) -> String {
    let table = format!("memref<{}x{ty}>", values.len());
    let body = format!(
        "%table = memref.get_global @table : {table}
         %k = memref.load %in[%i] : memref<4xi32>
         %at = arith.index_cast %k : i32 to index
         %x = memref.load %table[%at] : {table}
         memref.store %x, %out[%i] : memref<4x{ty}>"
    );
    let global = format!("{{\nmemref.global \"private\" constant @table : {table} = dense<{values:?}>\n");
    kernel(&format!("%in: memref<4xi32>, %out: memref<4x{ty}>"), 4, &body).replacen("{\n", &global, 1)
}

#[test]
fn constant_tables_of_narrow_and_wide_elements() {
    let args = [Arg::buffer(&[4, 0, 3, 1]), Arg::zeros::<i64>(4)];
    for target in all_targets().iter().take(3) {
        let run = |ty, values: [i64; 5]| target.run(&lookup(ty, &values), [1; 3], &args);
        assert_eq!(run("i4", [1, -2, 3, -4, 5]).get::<u8>(1)[..2], [0x15, 0xEC], "{target}");
        assert_eq!(run("i8", [1, -2, 3, -4, 5]).get::<i8>(1)[..4], [5, 1, -4, -2], "{target}");
        assert_eq!(
            run("i64", [1 << 40, -2, 3, i64::MIN, 5]).get::<i64>(1),
            [5, 1 << 40, i64::MIN, -2],
            "{target}"
        );
    }
}

#[test]
fn a_table_longer_than_one_instruction() {
    let source = lookup("i32", &(0..70_000).map(|k| k % 251).collect::<Vec<_>>());
    let at = [69_999, 0, 4096, 65_536];
    // lavapipe takes minutes to compile such a table.
    TestTarget::minimal().map(|target| target.compile(&source));
    if let Some(target) = TestTarget::opencl() {
        let output = target.run(&source, [1; 3], &[Arg::buffer(&at), Arg::zeros::<i32>(4)]);
        assert_eq!(output.get::<i32>(1), at.map(|k| k % 251));
    }
}

#[test]
fn dynamic_values_arrive_without_64_bit_integers() {
    let ty = "memref<?xi32, strided<[?], offset: ?>>";
    let body = format!(
        "%c0 = arith.constant 0 : index
         %n = memref.dim %data, %c0 : {ty}
         %word = arith.index_cast %n : index to i32
         affine.for %k = 0 to %n {{ memref.store %word, %data[%k] : {ty} }}"
    );
    let [size, offset, stride] = [3, 5, -2].map(Arg::dynamic);
    let args = [Arg::zeros::<i32>(6), size, offset, stride];
    for target in targets() {
        let target = target.without(&["Int64", "Int64Atomics"]);
        let output = target.run(&kernel(&format!("%data: {ty}"), 1, &body), [1; 3], &args);
        assert_eq!(output.get::<i32>(0), [0, 3, 0, 3, 0, 3], "{target}");
    }
}
