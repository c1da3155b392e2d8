//! The optimizations that rest on an analysis, each at the edge of where it applies, against the reference.

use spvlower::MathTier;
use spvlower_tests::{Arg, disassemble, has_tools, kernel, targets};

use crate::memory::noise;

const CONSTANTS: &str =
    "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n%c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index\n%c4 = arith.constant 4 : index\n%c8 = arith.constant 8 : index";

/// Bytes that look random, and are no NaN or subnormal of any type.
fn bytes(seed: u64, count: usize) -> Arg {
    let bytes: Vec<u8> = noise(seed, 8, count).into_iter().map(|byte| byte as u8 & 0xBB | 0x10).collect();
    Arg::buffer(&bytes)
}

fn assert_exact(arguments: &str, width: u32, body: &str, args: &[Arg]) {
    let source = kernel(arguments, width, &format!("{CONSTANTS}\n{body}"));
    targets().iter().for_each(|target| target.assert_exact(&source, [1; 3], args));
}

#[test]
fn a_vector_moves_from_any_start_to_any_other() {
    // Each start is aligned to less than the one before, whether or not the compiler can tell.
    let starts = ["i * 16", "i * 16 + 4", "i * 10", "i * 16 + 1", "i * 9", "i * 16 + s"];
    for (element, size) in [("i8", 1), ("f16", 2), ("f32", 4), ("i64", 8)] {
        let (memref, vector) = (format!("memref<6x67x{element}>"), format!("vector<8x{element}>"));
        let flat = format!("memref<402x{element}>");
        let mut body = format!("%all = memref.collapse_shape %to [[0, 1]] : {memref} into {flat}\n");
        for (row, start) in starts.iter().enumerate() {
            let source = starts[(row + 2) % starts.len()];
            body += &format!(
                "%from{row} = affine.apply affine_map<(i)[s] -> ({source})>(%i)[%shift]
                 %to{row} = affine.apply affine_map<(i)[s] -> ({row} * 64 + {start})>(%i)[%shift]
                 %v{row} = vector.load %from[%from{row}] : {flat}, {vector}
                 vector.store %v{row}, %all[%to{row}] : {flat}, {vector}\n"
            );
        }
        let args = [Arg::index(3), bytes(1, 402 * size), bytes(2, 402 * size)];
        assert_exact(&format!("%shift: index, %from: {flat}, %to: {memref}"), 4, &body, &args);
    }
}

#[test]
fn the_last_whole_vector_and_the_scalars_after_it_share_a_buffer() {
    for (element, size) in [("i8", 1), ("i16", 2), ("i32", 4)] {
        let (memref, vector) = (format!("memref<?x{element}>"), format!("vector<4x{element}>"));
        let body = format!(
            "%n = memref.dim %data, %c0 : {memref}
             %whole = affine.apply affine_map<(n) -> (n floordiv 4 * 4)>(%n)
             scf.for %k = %c0 to %whole step %c4 {{
               %v = vector.load %data[%k] : {memref}, {vector}
               %twice = arith.addi %v, %v : {vector}
               vector.store %twice, %data[%k] : {memref}, {vector}
             }}
             scf.for %k = %whole to %n step %c1 {{
               %before = arith.subi %k, %c1 : index
               %x = memref.load %data[%before] : {memref}
               memref.store %x, %data[%k] : {memref}
             }}"
        );
        for count in [4, 7, 13] {
            let args = [bytes(3, count * size), Arg::dynamic(count as i64)];
            assert_exact(&format!("%data: {memref}"), 1, &body, &args);
        }
    }
}

#[test]
fn overlapping_views_see_each_others_wide_and_scalar_stores() {
    for (space, setup) in [
        ("", "%own = memref.cast %data : memref<32xi32> to memref<32xi32>"),
        (
            ", 3",
            "%own = memref.alloc() : memref<32xi32, 3>\nmemref.copy %data, %own : memref<32xi32> to memref<32xi32, 3>",
        ),
    ] {
        let (whole, late) =
            (format!("memref<32xi32{space}>"), format!("memref<16xi32, strided<[1], offset: 2>{space}>"));
        let body = format!(
            "{setup}
             %late = memref.subview %own[2] [16] [1] : {whole} to {late}
             %a = vector.load %own[%c8] : {whole}, vector<4xi32>
             vector.store %a, %late[%c0] : {late}, vector<4xi32>
             %b = vector.load %own[%c4] : {whole}, vector<4xi32>
             %x = memref.load %late[%c1] : {late}
             memref.store %x, %own[%c8] : {whole}
             %c = vector.load %own[%c8] : {whole}, vector<4xi32>
             %sum = arith.addi %b, %c : vector<4xi32>
             vector.store %sum, %late[%c2] : {late}, vector<4xi32>
             memref.copy %own, %out : {whole} to memref<32xi32>"
        );
        assert_exact(
            "%data: memref<32xi32>, %out: memref<32xi32>",
            1,
            &body,
            &[bytes(4, 128), bytes(5, 128)],
        );
    }
}

#[test]
fn a_transfer_is_padded_exactly_where_it_leaves_its_bounds() {
    let body = "%pad = arith.constant -1 : i16
        %row = affine.apply affine_map<(i) -> (i floordiv 3 * 2)>(%i)
        %column = affine.apply affine_map<(i) -> (i mod 3 * 4)>(%i)
        %tile = vector.transfer_read %from[%row, %column], %pad : memref<?x?xi16>, vector<2x4xi16>
        vector.transfer_write %tile, %padded[%row, %column] : vector<2x4xi16>, memref<6x11xi16>
        %next = arith.addi %tile, %tile : vector<2x4xi16>
        vector.transfer_write %next, %to[%row, %column] : vector<2x4xi16>, memref<?x?xi16>";
    let arguments = "%from: memref<?x?xi16>, %padded: memref<6x11xi16>, %to: memref<?x?xi16>";
    let source = kernel(arguments, 9, body);
    for target in targets() {
        for (rows, columns) in [(6, 12), (5, 11), (4, 8), (3, 9), (1, 3)] {
            let size = 2 * (rows * columns) as usize;
            let mut args = vec![bytes(6, size), bytes(7, 132), bytes(8, size)];
            args.extend([rows, columns, rows, columns].map(Arg::dynamic));
            target.assert_exact(&source, [1; 3], &args);
        }
    }
}

#[test]
fn dot_products_keep_their_signs_and_wrap_where_the_source_does() {
    let extremes: Vec<i8> = [[-128; 8], [127; 8], [-1; 8], [-128, 127, -1, 0, 1, -127, 64, -64]].concat();
    let mut body = String::from(
        "%row = affine.apply affine_map<(i) -> (i floordiv 4 * 8)>(%i)
         %column = affine.apply affine_map<(i) -> (i mod 4 * 8)>(%i)\n",
    );
    let cases = [
        ("extsi", "extsi", 8, 32),
        ("extui", "extui", 4, 32),
        ("extsi", "extui", 4, 32),
        ("extui", "extsi", 8, 32),
    ];
    let cases = cases.into_iter().chain([
        ("extsi", "extsi", 3, 32),
        ("extsi", "extsi", 4, 16),
        ("extui", "extui", 6, 64),
    ]);
    for (k, (left, right, lanes, width)) in cases.enumerate() {
        let (narrow, wide) = (format!("vector<{lanes}xi8>"), format!("vector<{lanes}xi{width}>"));
        let widen = if width == 64 { "bitcast" } else { "extsi" };
        body += &format!(
            "%a{k} = vector.load %data[%row] : memref<32xi8>, {narrow}
             %b{k} = vector.load %data[%column] : memref<32xi8>, {narrow}
             %x{k} = arith.{left} %a{k} : {narrow} to {wide}
             %y{k} = arith.{right} %b{k} : {narrow} to {wide}
             %products{k} = arith.muli %x{k}, %y{k} : {wide}
             %start{k} = arith.constant 32767 : i{width}
             %sum{k} = vector.reduction <add>, %products{k}, %start{k} : {wide} into i{width}
             %long{k} = arith.{widen} %sum{k} : i{width} to i64
             %at{k} = arith.constant {k} : index
             memref.store %long{k}, %out[%i, %at{k}] : memref<16x7xi64>\n"
        );
    }
    let args = [Arg::buffer(&extremes), Arg::zeros::<i64>(16 * 7)];
    assert_exact("%data: memref<32xi8>, %out: memref<16x7xi64>", 16, &body, &args);
}

#[test]
fn a_chosen_memref_has_its_own_sizes() {
    let body = "%narrow = memref.alloca() : memref<2xindex>\n%wide = memref.alloca() : memref<2xindex>
        memref.store %c2, %wide[%c0] : memref<2xindex>\nmemref.store %c8, %wide[%c1] : memref<2xindex>
        memref.store %c8, %narrow[%c0] : memref<2xindex>\nmemref.store %c2, %narrow[%c1] : memref<2xindex>
        %is_first = arith.cmpi eq, %i, %c0 : index
        %shape = arith.select %is_first, %wide, %narrow : memref<2xindex>
        %matrix = memref.reshape %data(%shape) : (memref<16xi32>, memref<2xindex>) -> memref<?x?xi32>
        %rows = memref.dim %matrix, %c0 : memref<?x?xi32>
        %count = arith.index_cast %rows : index to i32
        memref.store %count, %matrix[%i, %c1] : memref<?x?xi32>";
    assert_exact("%data: memref<16xi32>", 2, body, &[Arg::zeros::<i32>(16)]);
}

#[test]
fn floats_happen_as_written() {
    let body = "%sum = arith.addf %big, %one : f32
        %kept = arith.subf %sum, %big : f32
        %lost = arith.subf %one, %kept : f32
        %float = arith.sitofp %odd : i32 to f32
        %even = arith.fptosi %float : f32 to i32
        %change = arith.subi %odd, %even : i32
        %moved = arith.sitofp %change : i32 to f32
        %half = arith.truncf %third : f32 to f16
        %back = arith.extf %half : f16 to f32
        %all = vector.from_elements %lost, %moved, %back : vector<3xf32>
        vector.store %all, %out[%i] : memref<3xf32>, vector<3xf32>";
    let source = kernel("%big: f32, %one: f32, %odd: i32, %third: f32, %out: memref<3xf32>", 1, body);
    let args = [
        Arg::scalar(16_777_216f32),
        Arg::scalar(1f32),
        Arg::scalar(16_777_217),
        Arg::scalar(1f32 / 3.0),
        Arg::zeros::<f32>(3),
    ];
    for target in targets() {
        assert_eq!(target.run(&source, [1; 3], &args).get::<f32>(4), [1.0, 1.0, 0.333_251_95], "{target}");
    }
}

#[test]
fn a_stated_grid_proves_a_transfer_in_bounds_only_if_its_last_invocation_is() {
    for (length, has_test) in [(96, false), (95, true)] {
        let ty = format!("memref<{length}xi32>");
        let body = format!(
            "%pad = arith.constant -1 : i32
             %at = affine.apply affine_map<(i) -> (i * 4)>(%i)
             %v = vector.transfer_read %from[%at], %pad : {ty}, vector<4xi32>
             vector.store %v, %to[%at] : memref<96xi32>, vector<4xi32>"
        );
        let source = kernel(&format!("%from: {ty}, %to: memref<96xi32>"), 8, &body)
            .replace("attributes {", "attributes {known_grid_size = array<i32: 3, 1, 1>, ");
        let args = [bytes(9, 4 * length), bytes(10, 384)];
        for target in targets() {
            target.assert_exact(&source, [3, 1, 1], &args);
            let text = disassemble(&target.compile(&source));
            assert!(!has_tools() || text.contains("OpBranchConditional") == has_test, "{text}");
            let problem = target.try_check(&source, MathTier::Default, [4, 1, 1], &args).unwrap_err();
            assert!(problem.contains("its `known_grid_size` is [3, 1, 1]"), "{problem}");
        }
    }
}

#[test]
fn a_start_that_wraps_into_bounds_is_found() {
    let body = "%at = arith.muli %wraps, %c4 : index
        %v = vector.load %data[%at] : memref<16xi32>, vector<4xi32>
        vector.store %v, %data[%c0] : memref<16xi32>, vector<4xi32>";
    let source = kernel("%wraps: index, %data: memref<16xi32>", 1, &format!("{CONSTANTS}\n{body}"));
    for target in targets() {
        let wraps = 2 + (1 << if target.is_opencl() { 62 } else { 30 });
        target.assert_exact(&source, [1; 3], &[Arg::index(wraps), bytes(11, 64)]);
    }
}

#[test]
fn a_view_of_vectors_may_start_at_any_scalar_of_its_pool() {
    let body = "%pool = memref.alloc() : memref<64xi8, 3>
        %all = memref.view %pool[%c0][] : memref<64xi8, 3> to memref<16xf32, 3>
        %shifted = memref.view %pool[%shift][] : memref<64xi8, 3> to memref<8xf32, 3>
        %whole = vector.load %data[%c0] : memref<16xf32>, vector<16xf32>
        vector.store %whole, %all[%c0] : memref<16xf32, 3>, vector<16xf32>
        %part = vector.load %shifted[%c4] : memref<8xf32, 3>, vector<4xf32>
        vector.store %part, %data[%c0] : memref<16xf32>, vector<4xf32>";
    for shift in [0, 4, 12, 16] {
        assert_exact("%shift: index, %data: memref<16xf32>", 1, body, &[Arg::index(shift), bytes(9, 64)]);
    }
}

#[test]
fn a_factor_of_a_dot_product_may_lack_a_dimension_that_is_summed() {
    let body = "%x = memref.load %left[] : memref<vector<5x2xi8>>
        %y = memref.load %right[] : memref<vector<2xi8>>
        %zero = arith.constant 0 : i32
        %sum = vector.contract {
          indexing_maps = [affine_map<(k, l) -> (l, k)>, affine_map<(k, l) -> (k)>, affine_map<(k, l) -> ()>],
          iterator_types = [\"reduction\", \"reduction\"]
        } %x, %y, %zero : vector<5x2xi8>, vector<2xi8> into i32
        memref.store %sum, %out[] : memref<i32>";
    let arguments = "%left: memref<vector<5x2xi8>>, %right: memref<vector<2xi8>>, %out: memref<i32>";
    assert_exact(arguments, 1, body, &[bytes(1, 10), bytes(2, 2), Arg::zeros::<i32>(1)]);
}

#[test]
fn the_result_of_a_loop_goes_straight_into_an_atomic_a_reduction_or_a_call() {
    let uses = [
        "memref.atomic_rmw addf %y, %total[] : (f32, memref<f32>) -> f32",
        "gpu.all_reduce add %y uniform {} : (f32) -> f32",
        "func.call @twice(%y) : (f32) -> f32",
    ];
    let twice =
        "func.func @twice(%x: f32) -> f32 {\n%y = arith.addf %x, %x : f32\nreturn %y : f32\n}\ngpu.func";
    for user in uses {
        let body = format!(
            "{CONSTANTS}
             %x = memref.load %out[] : memref<f32>
             %y = scf.for %k = %c0 to %n step %c1 iter_args(%sum = %x) -> f32 {{
               %more = arith.addf %sum, %x : f32
               scf.yield %more : f32
             }}
             %r = {user}
             memref.store %r, %out[] : memref<f32>"
        );
        let source = kernel("%n: index, %total: memref<f32>, %out: memref<f32>", 1, &body);
        let (source, args) = (
            source.replacen("gpu.func", twice, 1),
            [Arg::index(3), Arg::buffer(&[1f32]), Arg::buffer(&[2f32])],
        );
        for target in targets() {
            target.assert_exact(&source, [1; 3], &args);
            target.assert_exact(&source.replace("f32", "i32").replace("addf", "addi"), [1; 3], &args);
        }
    }
}

#[test]
fn a_workgroup_of_several_rows_is_reduced_though_wgpu_gives_it_no_lane_ids() {
    let source = |op: &str| {
        let body = format!(
            "%j = gpu.thread_id y
             %x = memref.load %data[%j, %i] : memref<2x8xi32>
             %r = {op}
             memref.store %r, %data[%j, %i] : memref<2x8xi32>"
        );
        kernel("%data: memref<2x8xi32>", 8, &body).replace("[8, 1, 1]", "[8, 2, 1]")
    };
    for target in targets() {
        target.assert_exact(
            &source("gpu.all_reduce add %x uniform {} : (i32) -> i32"),
            [1; 3],
            &[bytes(3, 64)],
        );
        if target.is_wgpu() && target.has("GroupNonUniform") {
            let lane =
                source("arith.index_cast %lane : index to i32").replace("%j =", "%lane = gpu.lane_id\n%j =");
            assert!(target.refusal(&lane).contains("whose y and z are 1"));
        }
    }
}

#[test]
fn a_remainder_of_zero_has_no_sign_where_that_would_be_a_nan() {
    let body = "%x = memref.load %data[%c0] : memref<2xf8E4M3FNUZ>
        %y = memref.load %data[%c1] : memref<2xf8E4M3FNUZ>
        %r = arith.remf %x, %y : f8E4M3FNUZ
        memref.store %r, %data[%c0] : memref<2xf8E4M3FNUZ>";
    let (minus_four, two) = (0xD0u8, 0x48);
    assert_exact("%data: memref<2xf8E4M3FNUZ>", 1, body, &[Arg::buffer(&[minus_four, two])]);
}
