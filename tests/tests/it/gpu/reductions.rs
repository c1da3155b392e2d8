//! Reductions over subgroups, clusters and workgroups, by every route that a target can take.

use spvlower_tests::{Arg, Element, TestTarget, f16, kernel, targets};

use super::{scrambled, subgroup_targets};

/// Leaves the last subgroup of each workgroup incomplete.
const SIZE: usize = 21;
const GROUPS: usize = 3;
const COUNT: usize = SIZE * GROUPS;

type Kind<T> = (&'static str, fn(T, T) -> T);

/// Which invocations take part with which.
#[derive(Clone, Copy, Debug)]
enum Span {
    Workgroup,
    /// Every third invocation stays out.
    Subgroup,
    Cluster {
        size: usize,
        stride: usize,
    },
}

impl Span {
    fn op(self, kind: &str, ty: &str) -> String {
        match self {
            Span::Workgroup => format!("gpu.all_reduce {kind} %x {{}} : ({ty}) -> {ty}"),
            Span::Subgroup => format!(
                "scf.if %takes_part -> {ty} {{
                   %r = gpu.subgroup_reduce {kind} %x : ({ty}) -> {ty}
                   scf.yield %r : {ty}
                 }} else {{ scf.yield %x : {ty} }}"
            ),
            Span::Cluster { size, stride } => {
                format!(
                    "gpu.subgroup_reduce {kind} %x cluster(size = {size}, stride = {stride}) : ({ty}) -> {ty}"
                )
            }
        }
    }

    fn joins(self, a: usize, b: usize, lanes: usize) -> bool {
        let (s, t) = (a % SIZE, b % SIZE);
        a / SIZE == b / SIZE
            && match self {
                Span::Workgroup => true,
                Span::Subgroup => s == t || (s / lanes == t / lanes && s % 3 != 0 && t % 3 != 0),
                Span::Cluster { size, stride } => (s ^ t) & !((size - 1) * stride) == 0,
            }
    }
}

/// Runs every kind on `input`, and compares the results as text, which tells the zeros apart but not the NaNs.
fn check<T: Element>(target: &TestTarget, span: Span, ty: &str, input: &[T], kinds: &[Kind<T>]) {
    let rows = format!("memref<{}x{COUNT}x{ty}>", kinds.len());
    let mut body = format!(
        "%x = memref.load %in[%i] : memref<{COUNT}x{ty}>  %t = gpu.thread_id x
         %three = arith.constant 3 : index  %zero = arith.constant 0 : index
         %rest = arith.remui %t, %three : index  %takes_part = arith.cmpi ne, %rest, %zero : index\n"
    );
    for (row, (kind, _)) in kinds.iter().enumerate() {
        body += &format!(
            "%y{row} = {}  %row{row} = arith.constant {row} : index  memref.store %y{row}, %out[%row{row}, %i] : {rows}\n",
            span.op(kind, ty)
        );
    }
    let source = kernel(&format!("%in: memref<{COUNT}x{ty}>, %out: {rows}"), SIZE as u32, &body);
    let args = [Arg::buffer(input), Arg::zeros::<T>(kinds.len() * COUNT)];
    let found = target.run(&source, [GROUPS as u32, 1, 1], &args).get::<T>(1);
    for (at, found) in found.into_iter().enumerate() {
        let ((kind, combine), own) = (kinds[at / COUNT], at % COUNT);
        let members = (0..COUNT).filter(|&other| span.joins(own, other, target.subgroup_size() as usize));
        let expected = members.map(|member| input[member]).reduce(combine).unwrap();
        assert_eq!(
            format!("{found:?}"),
            format!("{expected:?}"),
            "{target}: {kind} of {ty}, {span:?}, at {own}"
        );
    }
}

macro_rules! integer_kinds {
    ($signed:ty, $unsigned:ty) => {
        [
            ("add", <$signed>::wrapping_add as fn(_, _) -> _),
            ("mul", <$signed>::wrapping_mul),
            ("minsi", <$signed>::min),
            ("maxsi", <$signed>::max),
            ("minui", |a, b| (a as $unsigned).min(b as $unsigned) as $signed),
            ("maxui", |a, b| (a as $unsigned).max(b as $unsigned) as $signed),
            ("and", |a, b| a & b),
            ("or", |a, b| a | b),
            ("xor", |a, b| a ^ b),
        ]
    };
}

macro_rules! float_kinds {
    ($float:ty) => {{
        fn least(a: $float, b: $float) -> $float {
            std::cmp::min_by(a, b, <$float>::total_cmp)
        }
        fn greatest(a: $float, b: $float) -> $float {
            std::cmp::max_by(a, b, <$float>::total_cmp)
        }
        [
            ("add", (|a, b| a + b) as fn($float, $float) -> $float),
            ("mul", |a, b| a * b),
            ("minnumf", |a, b| {
                if a.is_nan() {
                    b
                } else if b.is_nan() {
                    a
                } else {
                    least(a, b)
                }
            }),
            ("maxnumf", |a, b| {
                if a.is_nan() {
                    b
                } else if b.is_nan() {
                    a
                } else {
                    greatest(a, b)
                }
            }),
            ("minimumf", |a, b| if a.is_nan() || b.is_nan() { a + b } else { least(a, b) }),
            ("maximumf", |a, b| if a.is_nan() || b.is_nan() { a + b } else { greatest(a, b) }),
        ]
    }};
}

fn check_integers(target: &TestTarget, span: Span) {
    // Odd, so that products survive; and with few high words, so that low words decide.
    let wide: Vec<i64> = scrambled(COUNT).iter().map(|&bits| bits as i64 >> 30 | 1).collect();
    check(target, span, "i64", &wide, &integer_kinds!(i64, u64));
    check(target, span, "i8", &wide.iter().map(|&x| x as i8).collect::<Vec<_>>(), &integer_kinds!(i8, u8));
    // As a signed number, true is -1.
    let kinds: [Kind<bool>; 3] = [("add", |a, b| a ^ b), ("minsi", |a, b| a | b), ("minui", |a, b| a & b)];
    check(target, span, "i1", &wide.iter().map(|&x| x & 6 != 0).collect::<Vec<_>>(), &kinds);
}

fn check_floats(target: &TestTarget, span: Span) {
    // Every sum and product of these is exact, in any order.
    let ordinary: Vec<f32> =
        scrambled(COUNT).iter().map(|&bits| [1.0, -1.0, 2.0, 0.5][(bits >> 62) as usize]).collect();
    check(target, span, "f32", &ordinary, &float_kinds!(f32)[1..]);
    let positive: Vec<f16> = ordinary.iter().map(|x| f16::from_f32(x.abs())).collect();
    check(target, span, "f16", &positive, &float_kinds!(f16));
    if target.is_opencl() || target.has("SignedZeroInfNanPreserve") {
        let special = |at: usize| match at / SIZE {
            0 => [0.0, -0.0][at % 2],
            1 => [f32::NAN, -3.0, f32::NEG_INFINITY, -f32::NAN, -2.0][at % 5],
            _ => f32::NAN,
        };
        let special: Vec<f32> = (0..COUNT).map(special).collect();
        check(target, span, "f32", &special, &float_kinds!(f32)[4..]);
        if target.has("Float64") {
            let doubles: Vec<f64> = (0..COUNT)
                .map(|at| if at < SIZE { at as f64 * -1e-12 - 1.0 } else { special[at].into() })
                .collect();
            check(target, span, "f64", &doubles, &float_kinds!(f64)[2..]);
        }
    }
}

/// The targets with subgroups, and one that must do without their reductions and without wide or narrow types.
fn subgroup_routes() -> Vec<TestTarget> {
    let lacking =
        ["GroupNonUniformArithmetic", "GroupNonUniformClustered", "Int64", "Int64Atomics", "Float16"];
    subgroup_targets().take(1).flat_map(|target| [target.clone().without(&lacking), target]).collect()
}

/// The targets that differ in their route. PoCL, which runs on CPUs, has the workgroup instructions.
fn workgroup_routes() -> Vec<TestTarget> {
    let pocl = TestTarget::opencl().filter(|target| target.device_name().starts_with("cpu"));
    let plain = targets().into_iter().filter(|target| target.name() != "newest");
    plain.chain(pocl.map(|target| target.with(&["Groups"]))).collect()
}

#[test]
fn integers_over_a_workgroup() {
    workgroup_routes().iter().for_each(|target| check_integers(target, Span::Workgroup));
}

#[test]
fn floats_over_a_workgroup() {
    workgroup_routes().iter().for_each(|target| check_floats(target, Span::Workgroup));
}

#[test]
fn the_active_lanes_of_a_subgroup() {
    for target in subgroup_routes() {
        check_integers(&target, Span::Subgroup);
        check_floats(&target, Span::Subgroup);
    }
}

#[test]
fn clusters_with_and_without_a_stride() {
    for target in subgroup_routes() {
        for (size, stride) in [(1, 1), (4, 1), (2, 2)] {
            check_integers(&target, Span::Cluster { size, stride });
        }
    }
}

#[test]
fn a_vector_is_reduced_lane_by_lane() {
    let body = "%x = memref.load %data[%i] : memref<4xvector<8xi16>>
        %y = gpu.subgroup_reduce maxsi %x : (vector<8xi16>) -> vector<8xi16>
        memref.store %y, %data[%i] : memref<4xvector<8xi16>>";
    let data: Vec<i16> = scrambled(32).iter().map(|&bits| (bits >> 48) as i16).collect();
    let expected: Vec<i16> =
        (0..32).map(|at| (0..4).map(|lane| data[lane * 8 + at % 8]).max().unwrap()).collect();
    for target in subgroup_routes() {
        let source = kernel("%data: memref<4xvector<8xi16>>", 4, body);
        assert_eq!(target.run(&source, [1; 3], &[Arg::buffer(&data)]).get::<i16>(0), expected, "{target}");
    }
}

#[test]
fn a_body_need_not_commute_and_may_be_in_a_loop() {
    // Each i32 is the map x -> a * x + b on 16 bits, with `a` on top. The body composes two of them.
    let source = "gpu.module @kernels {
      gpu.func @main(%data: memref<3x2x5xi32>, %rounds: index) kernel attributes {known_block_size = array<i32: 5, 2, 3>} {
        %x = gpu.thread_id x  %y = gpu.thread_id y  %z = gpu.thread_id z
        %zero = arith.constant 0 : index  %one = arith.constant 1 : index
        %own = memref.load %data[%z, %y, %x] : memref<3x2x5xi32>
        %last = scf.for %round = %zero to %rounds step %one iter_args(%before = %own) -> i32 {
          %mixed = arith.addi %before, %own : i32
          %all = gpu.all_reduce %mixed {
          ^bb0(%f: i32, %g: i32):
            %shift = arith.constant 16 : i32  %low = arith.constant 65535 : i32  %high = arith.constant -65536 : i32
            %a = arith.shrui %g, %shift : i32
            %fa = arith.andi %f, %high : i32  %top = arith.muli %fa, %a : i32
            %scaled = arith.muli %f, %a : i32  %b = arith.addi %scaled, %g : i32  %bottom = arith.andi %b, %low : i32
            %both = arith.ori %top, %bottom : i32
            gpu.yield %both : i32
          } : (i32) -> i32
          %next = arith.xori %all, %before : i32
          scf.yield %next : i32
        }
        memref.store %last, %data[%z, %y, %x] : memref<3x2x5xi32>
        gpu.return
      }
    }";
    let compose = |f: u32, g: u32| {
        (f & !0xFFFF).wrapping_mul(g >> 16) | f.wrapping_mul(g >> 16).wrapping_add(g) & 0xFFFF
    };
    // With this bit, doubling gives an odd `a`, so that no map is forgotten.
    let data: Vec<u32> = scrambled(30).iter().map(|&bits| (bits >> 32) as u32 | 0x8000).collect();
    let expected = (0..2).fold(data.clone(), |before, _| {
        let all = before.iter().zip(&data).map(|(&a, &b)| a.wrapping_add(b)).reduce(compose).unwrap();
        before.iter().map(|before| before ^ all).collect()
    });
    for target in targets() {
        let found = target.run(source, [1; 3], &[Arg::buffer(&data), Arg::index(2)]);
        assert_eq!(found.get::<u32>(0), expected, "{target}");
    }
}

#[test]
fn a_body_may_branch() {
    let body = "%x = memref.load %data[%i] : memref<5xi32>
        %first = gpu.all_reduce %x {
        ^bb0(%left: i32, %right: i32):
          %zero = arith.constant 0 : i32
          %is_unset = arith.cmpi eq, %left, %zero : i32
          cf.cond_br %is_unset, ^later, ^earlier
        ^later: gpu.yield %right : i32
        ^earlier: gpu.yield %left : i32
        } : (i32) -> i32
        memref.store %first, %data[%i] : memref<5xi32>";
    for target in targets() {
        let found =
            target.run(&kernel("%data: memref<5xi32>", 5, body), [1; 3], &[Arg::buffer(&[0, 0, 0, 7, 9])]);
        assert_eq!(found.get::<i32>(0), [7; 5], "{target}");
    }
}
