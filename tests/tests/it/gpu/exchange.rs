//! Shuffles, rotations and broadcasts, of every kind of type.

use spvlower_tests::{Arg, TestTarget, disassemble, has_tools, kernel};

use super::{scrambled, subgroup_targets};

/// Each type with its size in bytes.
const TYPES: [(&str, usize); 8] = [
    ("i1", 1),
    ("i8", 1),
    ("f16", 2),
    ("bf16", 2),
    ("f32", 4),
    ("i64", 8),
    ("f64", 8),
    ("vector<8xi16>", 16),
];
const WIDTH: usize = 4;

/// The lane that each lane reads from, if it gets a valid result.
type Source = fn(usize) -> Option<usize>;

/// Each op, which makes `%y` and maybe `%ok` of `%x`, with the lane that each lane below `WIDTH` reads.
const OPS: [(&str, Source); 9] = [
    ("%y, %ok = gpu.shuffle xor %x, %one, %width", |lane| Some(lane ^ 1)),
    ("%y, %ok = gpu.shuffle xor %x, %width, %width", |_| None),
    ("%y, %ok = gpu.shuffle up %x, %one, %width", |lane| lane.checked_sub(1)),
    ("%y, %ok = gpu.shuffle down %x, %one, %width", |lane| Some(lane + 1).filter(|&next| next < WIDTH)),
    ("%y, %ok = gpu.shuffle down %x, %back, %width", |lane| lane.checked_sub(2)),
    ("%y, %ok = gpu.shuffle idx %x, %one, %width", |_| Some(1)),
    ("%y, %ok = gpu.rotate %x, 3, 4", |lane| Some((lane + 3) % WIDTH)),
    ("%y = gpu.subgroup_broadcast %x, first_active_lane", |_| Some(0)),
    ("%y = gpu.subgroup_broadcast %x, specific_lane %two", |_| Some(2)),
];

fn check(target: &TestTarget, ty: &str, size: usize) {
    let lanes = target.subgroup_size() as usize;
    let (rows, flags) =
        (format!("memref<{}x{lanes}x{ty}>", OPS.len()), format!("memref<{}x{lanes}xi1>", OPS.len()));
    let mut body = format!(
        "%one = arith.constant 1 : i32  %width = arith.constant {WIDTH} : i32  %true = arith.constant true
         %x = memref.load %in[%i] : memref<{lanes}x{ty}>\n"
    );
    for (row, (op, _)) in OPS.iter().enumerate() {
        let valid = if op.contains("%ok") { "%ok" } else { "%true" };
        let steps = format!(
            "{op} : {ty}  %row = arith.constant {row} : index
             memref.store %y, %out[%row, %i] : {rows}  memref.store {valid}, %valid[%row, %i] : {flags}\n"
        );
        body += &["%y", "%ok", "%row"]
            .iter()
            .fold(steps, |text, name| text.replace(name, &format!("{name}{row}")));
    }
    let arguments =
        format!("%in: memref<{lanes}x{ty}>, %out: {rows}, %valid: {flags}, %back: i32, %two: i32");
    // These bytes make no NaN or subnormal, which a float may lose on the way.
    let byte =
        |bits: u64| if ty == "i1" { (bits >> 40) as u8 & 1 } else { (bits >> 40) as u8 & !0x40 | 0x20 };
    let input: Vec<u8> = scrambled(lanes * size).into_iter().map(byte).collect();
    let count = OPS.len() * lanes;
    let args = [
        Arg::buffer(&input),
        Arg::zeros::<u8>(count * size),
        Arg::zeros::<u8>(count),
        Arg::scalar(-2),
        Arg::scalar(2),
    ];
    let output = target.run(&kernel(&arguments, lanes as u32, &body), [1; 3], &args);
    let (found, valid) = (output.get::<u8>(1), output.get::<bool>(2));
    for (at, found) in found.chunks(size).enumerate() {
        let ((op, source), lane) = (OPS[at / lanes], at % lanes);
        let source = (lane < WIDTH || !op.contains("%ok")).then(|| source(lane)).flatten();
        assert_eq!(valid[at], source.is_some(), "{target}, lane {lane}: {op} : {ty}");
        if let Some(source) = source {
            assert_eq!(found, &input[source * size..][..size], "{target}, lane {lane}: {op} : {ty}");
        }
    }
}

#[test]
fn every_type_moves_between_lanes() {
    for target in subgroup_targets().rev().take(1) {
        for (ty, size) in TYPES.into_iter().filter(|&(ty, _)| ty != "f64" || target.has("Float64")) {
            check(&target, ty, size);
        }
    }
}

#[test]
fn so_do_emulated_types_with_only_the_plain_shuffle() {
    let lacking = ["Int8", "Int16", "Int64", "Int64Atomics", "Float16", "GroupNonUniformShuffleRelative"];
    for target in subgroup_targets().take(1).map(|target| target.without(&lacking)) {
        for (ty, size) in TYPES.into_iter().filter(|(ty, _)| !["f32", "f64"].contains(ty)) {
            check(&target, ty, size);
        }
    }
}

#[test]
fn a_rotation_is_one_instruction_where_the_target_has_it() {
    let body = "%x = memref.load %data[%i] : memref<8xf32>
        %y, %ok = gpu.rotate %x, 1, 4 : f32
        memref.store %y, %data[%i] : memref<8xf32>";
    for target in subgroup_targets().filter(|_| has_tools()) {
        let words =
            target.with(&["GroupNonUniformRotateKHR"]).compile(&kernel("%data: memref<8xf32>", 8, body));
        let text = disassemble(&words);
        assert!(text.contains("OpGroupNonUniformRotateKHR") && !text.contains("Shuffle"), "{text}");
    }
}
