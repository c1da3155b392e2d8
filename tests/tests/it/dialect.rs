//! A user's dialect, which the analyses know only by what its ops declare.

use spvlower::dialects::arith::AtomicKind;
use spvlower::ir::def::{IntRange, Rule};
use spvlower::ir::{Dialect, FloatKind};
use spvlower::lower::{Element, Matcher, Num};
use spvlower::prelude::*;
use spvlower::reflect::Access;
use spvlower::rewrite::Outcome;
use spvlower::spirv::Opcode;
use spvlower_tests::{Arg, TestTarget, kernel, targets};

const INDEX: Rule = Rule::Is(Type::INDEX);

spvlower::op! {
    /// An element.
    Get = "own.get" {
        operands: [buffer: One(Rule::Any), index: One(INDEX)],
        results: [element: One(Rule::Any)],
        effects: [buffer: READ],
        format: "$buffer `[` $index `]` attr-dict `:` type($buffer) `->` type($element)",
    }

    /// Adds 1 to an element, indivisibly.
    Count = "own.count" {
        operands: [buffer: One(Rule::Any), index: One(INDEX)],
        effects: [buffer: ATOMIC],
        format: "$buffer `[` $index `]` attr-dict `:` type($buffer)",
    }

    /// The same memory, by another name.
    Alias = "own.alias" {
        operands: [source: One(Rule::Any)],
        results: [alias: One = Rule::Same("source")],
        traits: [PURE],
        view: source(Within),
        format: "$source attr-dict `:` type($source)",
    }

    /// The invocation's position in its workgroup.
    Lane = "own.lane" {
        results: [id: One = INDEX],
        traits: [PURE],
        format: "attr-dict",
    }

    /// The workgroup's position in the grid.
    Group = "own.group" {
        results: [id: One = INDEX],
        traits: [PURE, UNIFORM],
        format: "attr-dict",
    }

    /// One more than the low two bits of a number.
    Few = "own.few" {
        operands: [number: One(INDEX)],
        results: [count: One = INDEX],
        traits: [PURE],
        format: "$number attr-dict",
        range: |_: Few, _| Some(IntRange::new(1, 4)),
    }
}

static OWN: Dialect =
    Dialect::new("own", &[Get::DEF, Count::DEF, Alias::DEF, Lane::DEF, Group::DEF, Few::DEF]);

fn lower_get(op: Get, m: Matcher<'_>) -> Outcome {
    let (buffer, index, element) = (op.buffer(&m), op.index(&m), op.element(&m));
    m.emit(|e| e.set(element, [e.memref(buffer).at([e.num(index)]).load()]))
}

fn lower_count(op: Count, m: Matcher<'_>) -> Outcome {
    let (buffer, index) = (op.buffer(&m), op.index(&m));
    m.emit(|e| {
        let buffer = e.memref(buffer);
        buffer.at([e.num(index)]).atomic(AtomicKind::AddI, e.constant(buffer.element(), 1));
    })
}

fn lower_alias(op: Alias, m: Matcher<'_>) -> Outcome {
    let (source, alias) = (op.source(&m), op.alias(&m));
    m.emit(|e| e.map(alias, &e.values(source)))
}

fn lower_lane(_: Lane, m: Matcher<'_>) -> Outcome {
    let mut rw = m.commit();
    let id = gpu::ThreadId::emit(&mut rw.builder(), gpu::Dimension::X);
    Ok(rw.substitute([id]))
}

fn lower_group(_: Group, m: Matcher<'_>) -> Outcome {
    let mut rw = m.commit();
    let id = gpu::BlockId::emit(&mut rw.builder(), gpu::Dimension::X);
    Ok(rw.substitute([id]))
}

fn lower_few(_: Few, m: Matcher<'_>) -> Outcome {
    m.elementwise(|[number]| (number & 3) + 1)
}

fn compiler(target: &TestTarget) -> Compiler {
    let memory = target.compiler().dialect(&OWN).pattern(lower_get).pattern(lower_count).pattern(lower_alias);
    memory.pattern(lower_lane).pattern(lower_group).pattern(lower_few)
}

#[test]
fn its_load_only_reads_and_its_atomic_counts_packed_bytes_through_its_view() {
    let body = "%keys_again = own.alias %keys : memref<128xi8>
        %key = own.get %keys_again[%i] : memref<128xi8> -> i8
        %bin = arith.index_castui %key : i8 to index
        %counts_again = own.alias %counts : memref<7xi8>
        own.count %counts_again[%bin] : memref<7xi8>";
    let source = kernel("%keys: memref<128xi8>, %counts: memref<7xi8>", 32, body);
    let keys: Vec<u8> = (0..128u32).map(|k| (k * k % 7) as u8).collect();
    let counts: Vec<u8> = (0..7).map(|bin| keys.iter().filter(|&&key| key == bin).count() as u8).collect();
    for target in targets() {
        let reflection = compiler(&target).build_text("test.mlir", source.as_str()).unwrap().reflection;
        let accesses: Vec<_> = reflection.entry_points[0].arguments.iter().map(|each| each.access).collect();
        assert_eq!(accesses, [Access::Read, Access::ReadWrite], "{target}");
        let pipeline = target.build_with(&compiler(&target), &source);
        let output = pipeline.run([4, 1, 1], &[Arg::buffer(&keys), Arg::zeros::<u8>(7)]);
        assert_eq!(output.get::<u8>(1), counts, "{target}");
    }
}

#[test]
fn its_lane_id_is_not_taken_for_uniform_but_its_group_id_is() {
    let reduce_if_first = |id: &str| {
        let body = format!(
            "%id = {id}\n%c0 = arith.constant 0 : index\n%one = arith.constant 1 : i32
             %is_first = arith.cmpi eq, %id, %c0 : index
             scf.if %is_first {{
               %sum = gpu.all_reduce add %one {{}} : (i32) -> i32
               memref.store %sum, %out[%i] : memref<16xi32>
             }}"
        );
        kernel("%out: memref<16xi32>", 8, &body)
    };
    for target in targets() {
        let compiler = compiler(&target);
        let error = compiler.compile_text("test.mlir", reduce_if_first("own.lane")).unwrap_err().to_string();
        assert!(error.contains("'gpu.all_reduce'") && error.contains("uniform"), "{error}");
        let pipeline = target.build_with(&compiler, &reduce_if_first("own.group"));
        let sums = pipeline.run([2, 1, 1], &[Arg::zeros::<i32>(16)]).get::<i32>(0);
        assert_eq!(sums, [[8; 8], [0; 8]].concat(), "{target}");
    }
}

#[test]
fn its_bounded_index_sizes_an_alloca() {
    let body = "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index
        %n = own.few %wanted
        %squares = memref.alloca(%n) : memref<?xindex>
        scf.for %k = %c0 to %n step %c1 {
          %square = arith.muli %k, %k : index
          memref.store %square, %squares[%k] : memref<?xindex>
        }
        %last = arith.subi %n, %c1 : index
        %greatest = memref.load %squares[%last] : memref<?xindex>
        %result = arith.index_cast %greatest : index to i32
        memref.store %result, %out[] : memref<i32>";
    let source = kernel("%wanted: index, %out: memref<i32>", 1, body);
    for target in targets() {
        let pipeline = target.build_with(&compiler(&target), &source);
        for (wanted, square) in [(4, 0), (2, 4), (1003, 9)] {
            let output = pipeline.run([1; 3], &[Arg::index(wanted), Arg::zeros::<i32>(1)]);
            assert_eq!(output.get::<i32>(1), [square], "{target}");
        }
    }
}

#[test]
fn its_ill_typed_pattern_is_an_error_that_names_the_op() {
    let add_a_float = |op: Few, m: Matcher<'_>| {
        let (number, count) = (op.number(&m), op.count(&m));
        m.emit(|e| {
            let operands = [e.num(number).value(), e.constant(Element::F32, 1.0).value()];
            e.map(count, &[e.value(Opcode::IAdd, e.value_type(e.index()), &operands)]);
        })
    };
    let source =
        kernel("%out: memref<4xindex>", 1, "%n = own.few %i\nmemref.store %n, %out[%i] : memref<4xindex>");
    let compiler = Compiler::new().dialect(&OWN).pattern(add_a_float);
    let error = compiler.compile_text("test.mlir", source).unwrap_err().to_string();
    assert!(
        error.starts_with("test.mlir:4:") && error.contains("'own.few'") && error.contains("IAdd"),
        "{error}"
    );
}

#[test]
fn each_misuse_of_a_number_is_an_error_that_says_which() {
    type Misuse = for<'e> fn(Num<'e>) -> Num<'e>;
    fn float(number: Num<'_>) -> Num<'_> {
        number.signed_to_float(FloatKind::F32)
    }
    let misuses: [(Misuse, &str); 9] = [
        (|n| n.from_bits(FloatKind::F16).to_signed(32), "made a float of other bits"),
        (|n| n.reinterpret(Element::I64).truncate(32), "reinterpreted a number at another width"),
        (|n| n.convert(FloatKind::F32).to_bits(), "took an integer for a float"),
        (|n| n.to_signed(32), "took an integer for a float"),
        (|n| float(n).zext(32), "took a float for an integer"),
        (|n| n + float(n), "mixed numbers of two types"),
        (|n| n / n, "divided integers without saying whether they are signed"),
        (|n| n.splat(2).lane(2), "took a lane that a vector lacks"),
        (|n| n.zext(64), "gave a result of another type"),
    ];
    let source =
        kernel("%out: memref<4xindex>", 1, "%n = own.few %i\nmemref.store %n, %out[%i] : memref<4xindex>");
    for (misuse, mistake) in misuses {
        let pattern = move |_: Few, m: Matcher<'_>| m.elementwise(|[number]| misuse(number));
        let compiler = Compiler::new().dialect(&OWN).pattern(pattern);
        let error = compiler.compile_text("test.mlir", source.as_str()).unwrap_err().to_string();
        assert!(error.contains("'own.few'") && error.contains(mistake), "{error}");
    }
}

#[test]
fn its_pattern_may_negate_a_constant_of_either_sign() {
    let negate = |_: Few, m: Matcher<'_>| {
        m.elementwise(|[number]| {
            let [below, above] = [-3.0, 2.0].map(|value| -number.emitter().constant(Element::F32, value));
            (number.eq(0).select(below, above)).to_signed(number.element().width())
        })
    };
    let body = "%n = own.few %i
        %word = arith.index_cast %n : index to i32
        memref.store %word, %out[%i] : memref<2xi32>";
    for target in targets() {
        let compiler = target.compiler().dialect(&OWN).pattern(negate);
        let pipeline = target.build_with(&compiler, &kernel("%out: memref<2xi32>", 2, body));
        assert_eq!(pipeline.run([1; 3], &[Arg::zeros::<i32>(2)]).get::<i32>(0), [3, -2], "{}", target.name());
    }
}
