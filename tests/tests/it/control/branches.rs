//! Graphs of branches, against an interpreter of the graph.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use spvlower_tests::{Arg, TestTarget, targets};

use super::*;

/// How many blocks an invocation may run before it only takes forward edges.
const FUEL: i32 = 40;
/// What `%in` holds. `%out` starts as zeros.
const INPUT: u32 = 977;

const BUFFER: &str = "memref<16xi32>";
const CARRIED: &str = "i32, i32, memref<16xi32>, memref<16xi32>";

/// A block's successors. The first is always a later block, and one past the last block returns.
type Graph = Vec<Vec<usize>>;

/// The nearest block that dominates each, for those that can be reached. A block uses that one's value.
fn dominators(graph: &Graph) -> Vec<Option<usize>> {
    let reached_without = |removed: usize| {
        let (mut is_reached, mut pending) = (vec![false; graph.len()], vec![0]);
        while let Some(block) = pending.pop() {
            if block != removed && block < graph.len() && !std::mem::replace(&mut is_reached[block], true) {
                pending.extend(&graph[block]);
            }
        }
        is_reached
    };
    let (all, without): (_, Vec<_>) =
        (reached_without(usize::MAX), (0..graph.len()).map(reached_without).collect());
    let depth = |block: usize| without.iter().filter(|reached| !reached[block]).count();
    let nearest = |block: usize| {
        let above = (0..graph.len()).filter(|&other| other != block && all[block] && !without[other][block]);
        above.max_by_key(|&other| depth(other))
    };
    (0..graph.len()).map(nearest).collect()
}

/// Blocks that hash a state, and branch on its bits. Odd edges add 1 to the state, and swap two buffers.
fn blocks(graph: &Graph, leave: &str) -> String {
    let mut text = format!(
        "%seed = arith.index_cast %id : index to i32\n%fuel = arith.constant {FUEL} : i32\n\
         %i0 = arith.constant 0 : i32\n%i1 = arith.constant 1 : i32\n%i20 = arith.constant 20 : i32\n\
         %factor = arith.constant 1664525 : i32\ncf.br ^b0(%seed, %fuel, %in, %out : {CARRIED})\n"
    );
    for ((n, successors), dominator) in graph.iter().enumerate().zip(dominators(graph)) {
        let above = dominator.map_or("%seed".into(), |block| format!("%v{block}"));
        let buffer = dominator.map_or("%in".into(), |block| format!("%p{block}"));
        let _ = write!(
            text,
            "^b{n}(%x{n}: i32, %f{n}: i32, %p{n}: {BUFFER}, %q{n}: {BUFFER}):\n\
             %l{n} = memref.load {buffer}[%id] : {BUFFER}\n%s{n} = arith.addi %x{n}, %l{n} : i32\n\
             %k{n} = arith.constant {} : i32\n%n{n} = arith.constant {} : i32\n\
             %m{n} = arith.muli %s{n}, %factor : i32\n%a{n} = arith.addi %m{n}, %k{n} : i32\n\
             %d{n} = arith.shrui {above}, %i1 : i32\n%v{n} = arith.xori %a{n}, %d{n} : i32\n\
             %w{n} = arith.addi %v{n}, %i1 : i32\n%g{n} = arith.subi %f{n}, %i1 : i32\n\
             %h{n} = arith.shrui %v{n}, %i20 : i32\n%r{n} = arith.remui %h{n}, %n{n} : i32\n\
             %live{n} = arith.cmpi sgt, %g{n}, %i0 : i32\n%e{n} = arith.select %live{n}, %r{n}, %i0 : i32\n",
            salt(n),
            successors.len(),
        );
        let edge = |k: usize| {
            let [state, first, second] = [["v", "p", "q"], ["w", "q", "p"]][k % 2];
            format!("^b{}(%{state}{n}, %g{n}, %{first}{n}, %{second}{n} : {CARRIED})", successors[k])
        };
        let _ = match successors.len() {
            1 => writeln!(text, "cf.br {}", edge(0)),
            2 => writeln!(
                text,
                "%t{n} = arith.cmpi eq, %e{n}, %i0 : i32\ncf.cond_br %t{n}, {}, {}",
                edge(0),
                edge(1)
            ),
            count => {
                let cases: String = (1..count).map(|k| format!(", {k}: {}", edge(k))).collect();
                writeln!(text, "cf.switch %e{n} : i32, [default: {}{cases}]", edge(0))
            }
        };
    }
    text + &format!("^b{}(%result: i32, %left: i32, %p: {BUFFER}, %q: {BUFFER}):\n{leave}", graph.len())
}

fn salt(block: usize) -> u32 {
    (block as u32 + 1).wrapping_mul(0x3C6E_F35F) >> 1
}

fn interpret(graph: &Graph, seed: u32) -> u32 {
    let (dominators, mut values) = (dominators(graph), vec![0; graph.len()]);
    // What each block last found in its first buffer.
    let mut loads = values.clone();
    let (mut block, mut state, mut fuel, mut first) = (0, seed, FUEL, INPUT);
    while let Some(successors) = graph.get(block) {
        let above = dominators[block].map_or(seed, |dominator| values[dominator]);
        loads[block] = first;
        state = state.wrapping_add(dominators[block].map_or(INPUT, |dominator| loads[dominator]));
        values[block] = state.wrapping_mul(1664525).wrapping_add(salt(block)) ^ (above >> 1);
        fuel -= 1;
        let edge = if fuel > 0 { (values[block] >> 20) as usize % successors.len() } else { 0 };
        first ^= INPUT * (edge as u32 % 2);
        (state, block) = (values[block].wrapping_add(edge as u32 % 2), successors[edge]);
    }
    state
}

const BUFFERS: &str = "%out: memref<16xi32>, %in: memref<16xi32>";
const STORE: &str = "memref.store %result, %out[%id] : memref<16xi32>";

#[track_caller]
fn check(target: &TestTarget, graph: &Graph, in_region: bool) {
    let body = match in_region {
        true => format!(
            "%result = scf.execute_region -> i32 {{\n{}\n}}\n{STORE}",
            blocks(graph, "scf.yield %result : i32")
        ),
        false => blocks(graph, STORE),
    };
    let found = target
        .run(
            &module("", BUFFERS, &body),
            [1; 3],
            &[Arg::zeros::<u32>(THREADS), Arg::buffer(&[INPUT; THREADS])],
        )
        .get::<u32>(0);
    let wanted: Vec<u32> = (0..THREADS as u32).map(|seed| interpret(graph, seed)).collect();
    assert_eq!(found, wanted, "{target}: {graph:?}");
}

fn graphs() -> impl Strategy<Value = Graph> {
    (1..12usize).prop_flat_map(|count| {
        let successors = |block: usize| {
            let others = prop_oneof![4 => 0..2usize, 1 => 2..5usize];
            let others = others.prop_flat_map(move |edges| prop::collection::vec(0..=count, edges));
            (block + 1..=count.min(block + 3), others)
                .prop_map(|(first, others)| [vec![first], others].concat())
        };
        (0..count).map(successors).collect::<Vec<_>>()
    })
}

#[test]
fn random_graphs_compute_what_their_branches_say() {
    for target in [(TestTarget::minimal(), 60), (TestTarget::opencl(), 4)] {
        let (Some(target), cases) = target else { continue };
        let config = Config { cases, failure_persistence: None, ..Config::default() };
        let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
        let check = |(graph, in_region)| {
            check(&target, &graph, in_region);
            Ok(())
        };
        runner.run(&(graphs(), any::<bool>()), check).unwrap();
    }
}

#[test]
fn shapes_past_the_depth_limits_are_flattened() {
    let Some(target) = TestTarget::minimal() else { return };
    let early_exits = (0..40).map(|block| vec![block + 1, block + 1, block + 1, block + 1, block + 1, 40]);
    let nested_loops = (0..24usize).map(|block| vec![block + 1, block.saturating_sub(1), block + 1]);
    let fall_through = (0..60).map(|block| if block == 0 { (1..60).collect() } else { vec![block + 1] });
    for graph in [early_exits.collect(), nested_loops.collect(), fall_through.collect::<Graph>()] {
        check(&target, &graph, false);
    }
}

#[test]
fn output_grows_in_step_with_any_shape() {
    type Shape = fn(usize, usize) -> Vec<usize>;
    let shapes: [Shape; 4] = [
        |block, count| vec![block + 1, count],
        |block, _| vec![block + 1, block.saturating_sub(1)],
        |block, count| if block == 0 { (1..count).collect() } else { vec![block + 1] },
        |block, count| vec![block + 1, (block * 7 + 3) % count],
    ];
    for shape in shapes {
        let words = |count| {
            let graph = (0..count).map(|block| shape(block, count)).collect();
            compile(&module("", BUFFERS, &blocks(&graph, STORE))).unwrap().len()
        };
        let (small, large) = (words(80), words(240));
        assert!(large < 5 * small, "{small} words grew to {large}");
    }
}

#[test]
fn a_wide_switch_compares_every_bit() {
    let body = "%x = memref.load %in[%id] : memref<16xi64>
        %one = arith.constant 1 : i32
        %two = arith.constant 2 : i32
        %three = arith.constant 3 : i32
        cf.switch %x : i64, [default: ^done(%one : i32), 5: ^done(%two : i32), 4294967301: ^done(%three : i32),
                             -1: ^done(%two : i32), 9: ^never]
        ^never: ub.unreachable
        ^done(%result: i32):";
    let text = module("", "%in: memref<16xi64>, %out: memref<16xi32>", &format!("{body}\n{STORE}"));
    for target in targets() {
        let input = [5i64, (1 << 32) + 5, -1, u32::MAX.into()].repeat(4);
        let output = target.run(&text, [1; 3], &[Arg::buffer(&input), Arg::zeros::<i32>(THREADS)]);
        assert_eq!(output.get::<i32>(1), [2, 3, 2, 1].repeat(4), "{target}");
    }
}

#[test]
fn a_loop_with_no_exit_is_valid() {
    let body = format!("%result = arith.constant 1 : i32\ncf.br ^spin\n^spin:\n{STORE}\ncf.br ^spin\n^dead:");
    for target in targets() {
        target.compile(&module("", BUFFERS, &body));
    }
}

#[test]
fn an_assertion_is_not_dropped() {
    assert_refused(&module("", "%holds: i1", "cf.assert %holds, \"no\""), "cannot stop the program");
}
