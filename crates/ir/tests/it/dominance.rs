//! Dominance on random graphs, against its definition.

use proptest::prelude::*;
use spvlower_ir::{Block, Cfg};

use crate::{assert_round_trip, parse, seeded, try_parse};

const BLOCKS: usize = 8;

/// The successors of each block. Nothing may branch to the entry.
fn graphs() -> impl Strategy<Value = Vec<Vec<usize>>> {
    prop::collection::vec(prop::collection::vec(1..BLOCKS, 0..4), BLOCKS)
}

/// A function of that shape, with `contents` of each block's number in that block.
fn function(graph: &[Vec<usize>], contents: impl Fn(usize) -> String) -> String {
    let block = |(number, successors): (usize, &Vec<usize>)| {
        let labels: Vec<_> = successors.iter().map(|to| format!("^b{to}")).collect();
        format!("^b{number}: {} toy.fork[{}]\n", contents(number), labels.join(", "))
    };
    format!("toy.func @f {{\n{}}}", graph.iter().enumerate().map(block).collect::<String>())
}

/// Whether the entry leads to `goal` without passing through `avoided`.
fn reaches(graph: &[Vec<usize>], goal: usize, avoided: Option<usize>) -> bool {
    let (mut seen, mut pending) = ([false; BLOCKS], vec![0]);
    while let Some(block) = pending.pop() {
        if Some(block) != avoided && !std::mem::replace(&mut seen[block], true) {
            pending.extend(&graph[block]);
        }
    }
    seen[goal]
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_dominator_is_on_every_path(graph in graphs()) {
        let m = parse(&function(&graph, |_| String::new()));
        let region = m.regions(m.walk(m.root()).nth(1).unwrap())[0];
        let (cfg, blocks) = (Cfg::new(&m, region), m.blocks(region).collect::<Vec<Block>>());
        let place = |block| cfg.order().iter().position(|&each| each == block);
        for (b, &block) in blocks.iter().enumerate() {
            let is_reachable = reaches(&graph, b, None);
            prop_assert_eq!((cfg.is_reachable(block), place(block).is_some()), (is_reachable, is_reachable));
            prop_assert_eq!(cfg.predecessors(block).count(), graph.iter().flatten().filter(|&&to| to == b).count());
            for (a, &other) in blocks.iter().enumerate() {
                prop_assert_eq!(cfg.dominates(other, block), is_reachable && !reaches(&graph, b, Some(a)));
            }
            let strict = blocks.iter().copied().filter(|&other| other != block && cfg.dominates(other, block));
            prop_assert_eq!(cfg.immediate_dominator(block), strict.max_by_key(|&other| place(other)));
        }
    }

    #[test]
    fn a_use_verifies_when_no_path_avoids_its_definition(graph in graphs(), definer in 0..BLOCKS, user in 0..BLOCKS) {
        let text = function(&graph, |block| {
            let definition = if block == definer { "%x = toy.constant 1 : i32" } else { "" };
            let sealed = "toy.scope { toy.sealed %x : i32 { %inner = toy.constant 2 : i32 } }";
            format!("{definition} {} %own{block} = toy.constant 3 : i32", if block == user { sealed } else { "" })
        });
        let parsed = try_parse(&text);
        prop_assert_eq!(parsed.is_ok(), !reaches(&graph, user, Some(definer)), "{}", text);
        parsed.iter().for_each(assert_round_trip);
    }
}
