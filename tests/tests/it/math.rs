//! The math dialect, on drivers, against the host's results.

use spvlower::lower::{Family, MathTier, ToSpirv};
use spvlower::rewrite::PassManager;
use spvlower_tests::math::{FUNCTIONS, Format, Function, Trial, WIDTH, elementwise, launch, samples};
use spvlower_tests::{Arg, Element, TestTarget, assemble, disassemble, kernel, targets};

fn function(name: &str) -> &'static Function {
    FUNCTIONS.iter().find(|function| function.name == name).expect("a listed function")
}

/// The targets that differ in how they compute: `newest` is `full` at another version.
fn distinct_targets() -> impl Iterator<Item = TestTarget> {
    targets().into_iter().filter(|target| target.name() != "newest")
}

#[track_caller]
fn assert_within_bound(trial: Trial<'_>) {
    assert_kernel_within_bound(trial, &trial.words());
}

#[track_caller]
fn assert_kernel_within_bound(trial: Trial<'_>, words: &[u32]) {
    let operands = samples(trial.function, trial.format, 4096);
    // The host's own f64 result may be off by as much.
    let slack = if trial.format == Format::F64 && trial.function.ulps > 0.0 { 1.0 } else { 0.0 };
    for (k, got) in trial.results(words, &operands).into_iter().enumerate() {
        let [x, y] = [operands[0][k], operands[1][k]];
        let exact = (trial.function.reference)(x, y);
        let error = trial.error([x, y], got, exact).unwrap_or(0.0);
        let Trial { tier, target, .. } = trial;
        let op = || trial.op([&format!("{x:e}"), &format!("{y:e}")]);
        assert!(error <= trial.bound() + slack, "{} is {got:e}, not {exact:e} ({tier:?}, {target})", op());
    }
}

fn assert_all_within_bounds(target: Option<TestTarget>, format: Format, tier: MathTier) {
    let Some(target) = &target.filter(|target| format != Format::F64 || target.has("Float64")) else {
        return;
    };
    FUNCTIONS.iter().for_each(|function| assert_within_bound(Trial { function, format, tier, target }));
}

#[test]
fn the_default_tier_holds() {
    assert_all_within_bounds(TestTarget::full(), Format::F32, MathTier::Default);
}

#[test]
fn the_precise_tier_holds() {
    assert_all_within_bounds(TestTarget::full(), Format::F32, MathTier::Precise);
}

#[test]
fn both_tiers_hold_with_shader_alone() {
    assert_all_within_bounds(TestTarget::minimal(), Format::F32, MathTier::Default);
    assert_all_within_bounds(TestTarget::minimal(), Format::F32, MathTier::Precise);
}

#[test]
fn f64_is_always_precise() {
    assert_all_within_bounds(TestTarget::full(), Format::F64, MathTier::Fast);
}

#[test]
fn f64_needs_no_int64() {
    let Some(target) = &TestTarget::full().filter(|target| target.has("Float64")) else { return };
    let target = &target.clone().without(&["Int64", "Int64Atomics"]);
    for function in ["sin", "powf", "cbrt", "round"].map(function) {
        assert_within_bound(Trial { function, format: Format::F64, tier: MathTier::Default, target });
    }
}

/// The module, with every quotient and inverse root off by 2^-22, as Vulkan allows even for f64.
fn with_poor_estimates(words: &[u32]) -> Vec<u32> {
    let skew = 1.0 + 1.0 / f64::from(1 << 22);
    let rewrite = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [ty, "=", "OpTypeFloat", _] => format!("{line}\n{ty}_skew = OpConstant {ty} {skew}\n"),
        [id, "=", "OpFDiv", ty, ..] | [id, "=", "OpExtInst", ty, _, "InverseSqrt", _] => {
            format!("{}\n{id} = OpFMul {ty} %good{} {ty}_skew\n", line.replacen('%', "%good", 1), &id[1..])
        }
        _ => format!("{line}\n"),
    };
    let text: String = disassemble(words).lines().map(rewrite).collect();
    assert!(text.contains("%good"), "there is no estimate to spoil");
    assemble(&text, "vulkan1.1")
}

#[test]
fn the_precise_tier_corrects_a_poor_quotient_or_root() {
    let Some(target) = &TestTarget::full().filter(|target| target.has("Float64")) else { return };
    let names = ["sqrt", "cbrt", "powf", "tan", "acos", "atan2", "sinh", "asinh", "acosh", "atanh", "erfc"];
    let trials = names.into_iter().flat_map(|name| [(name, Format::F32), (name, Format::F64)]);
    for (name, format) in trials.chain([("rsqrt", Format::F64)]) {
        let trial = Trial { function: function(name), format, tier: MathTier::Precise, target };
        assert_kernel_within_bound(trial, &with_poor_estimates(&trial.words()));
    }
}

#[test]
fn narrow_floats_are_within_two_ulp() {
    assert_all_within_bounds(TestTarget::full(), Format::F16, MathTier::Default);
    let Some(target) = &TestTarget::minimal() else { return };
    for function in ["round", "copysign", "powf", "tanh"].map(function) {
        for format in [Format::F16, Format::BF16] {
            assert_within_bound(Trial { function, format, tier: MathTier::Default, target });
        }
    }
}

/// One kernel applies every function to numbers at which all are tame, since a build is slow on OpenCL.
#[test]
fn every_function_is_the_right_one_in_every_tier() {
    let operands = |function: &Function| [if function.name == "acosh" { 1.625 } else { 0.625 }, -1.5];
    let step = |(k, function): (usize, &Function)| {
        let (name, names) =
            (function.name, [format!("%x{k}"), format!("%y{k}")][..function.arity].join(", "));
        format!(
            "%k{k} = arith.constant {k} : index
             %x{k} = memref.load %x[%k{k}] : memref<64xf32>
             %y{k} = memref.load %y[%k{k}] : memref<64xf32>
             %r{k} = math.{name} {names} : f32
             memref.store %r{k}, %x[%k{k}] : memref<64xf32>\n"
        )
    };
    let body: String = FUNCTIONS.iter().enumerate().map(step).collect();
    let source = kernel("%x: memref<64xf32>, %y: memref<64xf32>", 1, &body);
    let buffer = |k: usize| {
        let mut values: Vec<f64> = FUNCTIONS.iter().map(|each| operands(each)[k]).collect();
        values.resize(64, 0.0);
        Format::F32.buffer(&values)
    };
    for target in targets() {
        for tier in [MathTier::Fast, MathTier::Default] {
            let pipeline = target.build_with(&target.compiler().math(tier), &source);
            let results = Format::F32.read(&pipeline.run([1; 3], &[buffer(0), buffer(1)]), 0);
            for (function, got) in FUNCTIONS.iter().zip(results) {
                let [x, y] = operands(function);
                let exact = (function.reference)(x, y);
                assert!((got - exact).abs() < 1e-3, "{} is {got} ({tier:?}, {target})", function.name);
            }
        }
    }
}

#[test]
fn fast_erf_stays_close_and_ends_at_one() {
    let Some(target) = TestTarget::minimal() else { return };
    let body = "%x = memref.load %io[%i] : memref<128xf32>
        %r = math.erf %x fastmath<fast> : f32
        memref.store %r, %io[%i] : memref<128xf32>";
    let far = [-1e30, -50.0, 50.0, 1e30];
    let operands: Vec<f64> = (-62..62).map(|step| f64::from(step) / 12.0).chain(far).collect();
    let source = kernel("%io: memref<128xf32>", 128, body);
    let results = Format::F32.read(&target.run(&source, [1; 3], &[Format::F32.buffer(&operands)]), 0);
    for (x, got) in operands.into_iter().zip(results) {
        let exact = (function("erf").reference)(x, 0.0);
        let is_right =
            if x.abs() > 4.0 { got == x.signum() } else { (got - exact).abs() <= exact.abs() / 2048.0 };
        assert!(is_right, "erf({x}) is {got}");
    }
}

/// The values, repeated until they fill their workgroups.
fn filled<T: Element>(values: &[T]) -> Arg {
    let count = values.len().next_multiple_of(WIDTH);
    Arg::buffer(&values.iter().copied().cycle().take(count).collect::<Vec<_>>())
}

/// The first `count` results of an elementwise kernel on [`filled`] buffers.
#[track_caller]
fn apply<R: Element>(
    target: &TestTarget,
    types: &[&str],
    body: &str,
    count: usize,
    inputs: &[Arg],
) -> Vec<R> {
    let length = count.next_multiple_of(WIDTH);
    let (groups, args) = launch(length, [inputs, &[Arg::zeros::<R>(length)]].concat());
    target.run(&elementwise(types, body), groups, &args).get(inputs.len())[..count].to_vec()
}

/// Asserts that `op` on f32 takes each case's operands to its result, within 2^-11 and with its sign.
#[track_caller]
fn assert_cases(target: &TestTarget, op: &str, cases: &[([f32; 2], f32)]) {
    let inputs = [0, 1].map(|k| filled(&cases.iter().map(|case| case.0[k]).collect::<Vec<_>>()));
    let results = apply::<f32>(target, &["f32"; 3], &format!("%r = math.{op} : f32"), cases.len(), &inputs);
    for (&(operands, wanted), got) in cases.iter().zip(results) {
        let is_close = (got - wanted).abs() <= wanted.abs() / 2048.0;
        let is_right = is_close && got.is_sign_negative() == wanted.is_sign_negative();
        assert!(is_right || (got.is_nan() && wanted.is_nan()), "{op} of {operands:?} is {got} on {target}");
    }
}

#[test]
fn no_instruction_is_used_outside_its_domain() {
    let powers = [([0.0, 0.0], 1.0), ([-1.0, 4_294_967_296.0], 1.0), ([-2.0, 2.0], 4.0), ([-2.0, 3.0], -8.0)];
    for target in &distinct_targets().collect::<Vec<_>>() {
        assert_cases(target, "powf %a, %b", &[&powers[..], &[([-2.0, 0.5], f32::NAN)]].concat());
        assert_cases(target, "powf %a, %b fastmath<fast>", &powers);
        assert_cases(target, "atan2 %a, %b fastmath<afn>", &[([0.0, 0.0], 0.0)]);
    }
}

#[test]
fn nothing_cancels_or_overflows_on_the_way() {
    let Some(target) = &TestTarget::minimal() else { return };
    assert_cases(target, "expm1 %a", &[([1e-8; 2], 1e-8)]);
    assert_cases(target, "log1p %a", &[([1e-8; 2], 1e-8)]);
    assert_cases(target, "asinh %a", &[([2.8e23; 2], 54.68)]);
    assert_cases(target, "tanh %a", &[([100.0; 2], 1.0)]);
    assert_cases(target, "powf %a, %b", &[([1.0 + f32::EPSILON, 8_388_608.0], std::f32::consts::E)]);
}

#[test]
fn round_does_not_add_a_half() {
    let values = [0.499_999_97, 8_388_609.0, -0.2, 0.5, -2.5f32];
    for target in distinct_targets() {
        let results = apply::<u32>(&target, &["f32"; 2], "%r = math.round %a : f32", 5, &[filled(&values)]);
        assert_eq!(results, [0.0, 8_388_609.0, -0.0, 1.0, -3.0].map(f32::to_bits), "{target}");
    }
}

/// The integers come in and go out as i64, so that a narrow one has other bits above it where it is emulated.
#[test]
fn integer_ops_know_their_width() {
    let mut rng = fastrand::Rng::with_seed(1);
    let edges = [0, 1, -1, 2, -2, 0x80, 0x8000, 1 << 31, 1 << 32, i64::MIN, i64::MAX];
    let values: Vec<i64> = edges.into_iter().chain((0..53).map(|_| rng.i64(..) >> rng.u32(..64))).collect();
    let powers: Vec<i64> = values.iter().map(|_| rng.i64(-3..40)).collect();
    let ops = ["absi %x", "ctlz %x", "cttz %x", "ctpop %x", "ipowi %x, %n", "ipowi %x, %five"];
    for (target, width) in
        distinct_targets().flat_map(|t| [1, 5, 8, 32, 40, 64].map(|width| (t.clone(), width)))
    {
        let (down, up) = if width == 64 { ("bitcast", "bitcast") } else { ("trunci", "extsi") };
        let wrap = |x: i64| x << (64 - width) >> (64 - width);
        let step =
            |(k, op)| format!("%n{k} = math.{op} : i{width}\n%w{k} = arith.{up} %n{k} : i{width} to i64\n");
        let store = |k| {
            format!(
                "%k{k} = arith.constant {k} : index\nmemref.store %w{k}, %r[%i, %k{k}] : memref<64x6xi64>\n"
            )
        };
        let body = format!(
            "%wide_x = memref.load %a[%i] : memref<64xi64>
             %wide_n = memref.load %b[%i] : memref<64xi64>
             %wide_five = arith.constant 5 : i64
             %x = arith.{down} %wide_x : i64 to i{width}
             %n = arith.{down} %wide_n : i64 to i{width}
             %five = arith.{down} %wide_five : i64 to i{width}\n{}{}",
            ops.iter().enumerate().map(step).collect::<String>(),
            (0..ops.len()).map(store).collect::<String>(),
        );
        let source = kernel("%a: memref<64xi64>, %b: memref<64xi64>, %r: memref<64x6xi64>", 64, &body);
        let args = [Arg::buffer(&values), Arg::buffer(&powers), Arg::zeros::<i64>(64 * ops.len())];
        let results = target.run(&source, [1; 3], &args).get::<i64>(2);
        for ((&x, &n), got) in values.iter().zip(&powers).zip(results.chunks(ops.len())) {
            let (x, top) = (wrap(x), x << (64 - width));
            let power = |n: i64| match (x, wrap(n)) {
                (0, ..0) => None,
                (..=-2 | 2.., ..0) => Some(0),
                (_, n) => Some(x.wrapping_pow(n.unsigned_abs() as u32)),
            };
            let counts = [top.leading_zeros().min(width), x.trailing_zeros().min(width), top.count_ones()];
            let [leading, trailing, ones] = counts.map(|count| Some(count.into()));
            let wanted = [Some(x.wrapping_abs()), leading, trailing, ones, power(n), power(5)];
            for ((op, wanted), &got) in ops.iter().zip(wanted).zip(got) {
                assert_eq!(wanted.map_or(got, wrap), got, "{op} of i{width} {x} and {n} on {target}");
            }
        }
    }
}

#[test]
fn floats_are_classified_in_their_own_format() {
    let body = |ty: &str| {
        let test = |(k, op)| {
            format!(
                "%is{k} = math.{op} %a : {ty}
                 %code{k} = arith.constant {} : i32
                 %sum{} = arith.select %is{k}, %code{k}, %zero : i32\n",
                1 << k,
                k
            )
        };
        let tests: String = ["isnan", "isinf", "isfinite", "isnormal"].iter().enumerate().map(test).collect();
        format!(
            "%zero = arith.constant 0 : i32\n{tests}%low = arith.ori %sum0, %sum1 : i32
             %high = arith.ori %sum2, %sum3 : i32\n%r = arith.ori %low, %high : i32"
        )
    };
    for target in distinct_targets() {
        for format in [Format::F16, Format::F32, Format::F64] {
            if format == Format::F64 && !target.has("Float64") {
                continue;
            }
            let (ty, least) = (format.name(), format.min_normal());
            let values =
                [f64::NAN, f64::INFINITY, -f64::INFINITY, -0.0, least / 2.0, -least, format.max(), 1.0];
            let input = [format.buffer(&values.repeat(WIDTH / values.len()))];
            let classes = apply::<i32>(&target, &[&ty, "i32"], &body(&ty), values.len(), &input);
            assert_eq!(classes, [1, 2, 2, 4, 4, 12, 12, 12], "{ty} on {target}");
        }
    }
}

#[test]
fn precise_fma_rounds_once() {
    let Some(target) = &TestTarget::full() else { return };
    for format in [Format::F32, Format::F64].into_iter().take(1 + usize::from(target.has("Float64"))) {
        let [a, b] = samples(function("atan2"), format, 1 << 14);
        let mut rng = fastrand::Rng::with_seed(1);
        // Addends that cancel the product, that fall around its last bit, or that have nothing to do with it.
        let addend = |k: usize| match k % 3 {
            0 => -a[k] * b[k],
            1 => a[k] * b[k] * 2f64.powi(rng.i32(-120..60)),
            _ => a[k / 2],
        };
        let normal = |x: f64| if x.abs() < format.min_normal() { 0.0 } else { format.round(x) };
        let c: Vec<f64> = (0..a.len()).map(addend).map(normal).collect();
        let ty = format.name();
        let source = elementwise(&[ty.as_str(); 4], &format!("%r = math.fma %a, %b, %c : {ty}"));
        let (groups, args) = launch(a.len(), [&a, &b, &c, &c].map(|values| format.buffer(values)).into());
        let output =
            target.build_with(&target.compiler().math(MathTier::Precise), &source).run(groups, &args);
        for (k, got) in format.read(&output, 3).into_iter().enumerate() {
            let exact = match format {
                Format::F64 => a[k].mul_add(b[k], c[k]),
                _ => (a[k] as f32).mul_add(b[k] as f32, c[k] as f32).into(),
            };
            let is_right = format.error(got, exact) == 0.0 || exact.abs() < format.min_normal();
            assert!(is_right, "{ty} fma({:e}, {:e}, {:e}) is {got:e}, not {exact:e}", a[k], b[k], c[k]);
        }
    }
}

#[test]
fn an_integer_power_keeps_its_parity_and_all_its_bits() {
    let cases: [(f32, i64); 8] = [
        (-2.0, 3),
        (-2.0, -2),
        (0.0, 0),
        (-1.0, (1 << 40) + 1),
        (-1.0, i64::MIN),
        (0.5, 1 << 32),
        (1.0 - f32::EPSILON / 2.0, (1 << 30) + 63),
        (-1.5, -101),
    ];
    let inputs =
        [filled(&cases.map(|case| case.0)), filled(&cases.map(|case| case.1)), Arg::zeros::<f32>(WIDTH)];
    let source = elementwise(&["f32", "i64", "f32"], "%r = math.fpowi %a, %b : f32, i64");
    let (groups, args) = launch(WIDTH, inputs.into());
    for target in distinct_targets() {
        for (tier, bound) in [(MathTier::Default, 8192.0), (MathTier::Precise, 16.0)] {
            let output = target.build_with(&target.compiler().math(tier), &source).run(groups, &args);
            for ((x, n), got) in cases.into_iter().zip(Format::F32.read(&output, 2)) {
                let error = Format::F32.error(got, f64::from(x).powf(n as f64));
                assert!(error <= bound, "{x} to the {n} is {got:e} ({tier:?}, {target})");
            }
        }
    }
}

#[test]
fn vectors_go_lane_by_lane() {
    let ty = "vector<4xf32>";
    let body = format!(
        "%sin, %cos = math.sincos %a : {ty}
         %angle = math.atan2 %sin, %cos : {ty}
         %low = arith.constant dense<[0.5, 0.25, -1.0, -1.0]> : {ty}
         %high = arith.constant dense<2.0> : {ty}
         %held = math.clampf %angle to [%low, %high] : {ty}
         %powers = arith.constant dense<[2, 3, -1, 5]> : vector<4xi8>
         %r = math.fpowi %held, %powers : {ty}, vector<4xi8>"
    );
    let angles = [0.25, 3.0, -0.5, -2.0f32].repeat(WIDTH);
    let (groups, args) = launch(WIDTH, vec![Arg::buffer(&angles); 2]);
    for target in distinct_targets() {
        for tier in [MathTier::Fast, MathTier::Default, MathTier::Precise] {
            let pipeline = target.build_with(&target.compiler().math(tier), &elementwise(&[ty; 2], &body));
            let results = pipeline.run(groups, &args).get::<f32>(1);
            let is_right =
                results.iter().zip([0.25, 8.0, -2.0, -1.0]).all(|(got, wanted)| (got - wanted).abs() < 0.01);
            assert!(is_right, "{:?} ({tier:?}, {target})", &results[..4]);
        }
    }
}

/// How often `word` is in the listing of a kernel on f32.
fn occurrences(target: &TestTarget, tier: MathTier, body: &str, word: &str) -> usize {
    let trial = Trial { function: function("exp"), format: Format::F32, tier, target };
    disassemble(&trial.compile(body)).split_whitespace().filter(|&each| each == word).count()
}

#[test]
fn cheap_ops_stay_cheap() {
    let Some(target) = &TestTarget::minimal() else { return };
    let count = |tier, body: &str, word| occurrences(target, tier, body, word);
    let bare = count(MathTier::Default, "%r = arith.negf %a : f32", "=");
    for op in ["exp %a", "log %a", "sqrt %a", "sin %a", "cos %a", "tanh %a fastmath<afn>"] {
        // One more for the import of the instruction set.
        assert_eq!(count(MathTier::Default, &format!("%r = math.{op} : f32"), "="), bare + 1, "{op}");
    }
    assert_eq!(count(MathTier::Precise, "%r = math.exp %a fastmath<fast> : f32", "OpExtInst"), 1);
    let cube = "%three = arith.constant 3.0 : f32\n%r = math.powf %a, %three : f32";
    assert_eq!(count(MathTier::Default, cube, "OpFMul"), 2);
}

#[test]
fn a_routine_is_emitted_once_and_flags_drop_its_guards() {
    let Some(target) = &TestTarget::minimal() else { return };
    let count = |body: &str, word| occurrences(target, MathTier::Precise, body, word);
    assert_eq!(count("%t = math.log %a : f32\n%r = math.log %t : f32", "OpFunction"), 2);
    assert_eq!(count("%t = math.log %a fastmath<nnan> : f32\n%r = math.log %t : f32", "OpFunction"), 3);
    let selects = |op, flags| count(&format!("%r = math.{op} %a fastmath<{flags}> : f32"), "OpSelect");
    assert_eq!(["none", "nnan", "ninf", "nnan,ninf"].map(|flags| selects("log", flags)), [3, 2, 1, 0]);
}

#[test]
fn an_op_outside_any_function_calls_no_routine() -> spvlower::Result<()> {
    let source = "%x = unrealized_conversion_cast to f32\n%y = math.powf %x, %x : f32";
    let passes = PassManager::new().then(ToSpirv::partial().family(Family::Math));
    let text = passes.run(spvlower::registry().parse("test.mlir", source)?)?.to_string();
    assert!(text.contains("spirv.GL.Exp2") && !text.contains("spirv.FunctionCall"), "{text}");
    Ok(())
}
