//! The pass manager, and pipelines as text.

use std::time::Duration;

use spvlower_ir::{Module, Op, Result};
use spvlower_rewrite::{Cse, Pass, PassInfo, PassManager, Timing};

use crate::parse;

/// Appends its tag to the `trail` of the op that it runs on, or fails there.
struct Mark {
    tag: String,
    fail: bool,
}

impl Pass for Mark {
    fn name(&self) -> &str {
        "mark"
    }

    fn run(&self, m: &mut Module, op: Op) -> Result<()> {
        if self.fail {
            return Err(m.error(op, "was marked to fail"));
        }
        let longer = trail(m, op) + &self.tag;
        let longer = m.string_attr(&longer);
        m.set_attr(op, "toy.trail", longer);
        Ok(())
    }
}

const PASSES: &[PassInfo] = &[
    Cse::INFO,
    PassInfo::new("mark", "Mark an op", |options| {
        let (tag, fail) = (options.get("tag")?.unwrap_or("x".to_owned()), options.get("fail")?);
        Ok(Box::new(Mark { tag, fail: fail.unwrap_or(false) }))
    })
    .with_options(&[("tag", "What to append"), ("fail", "Fail instead")]),
];

const NESTED: &str = "toy.func @a { toy.return }\nmodule { toy.func @b { toy.return } }\ntoy.scope { %x = toy.input : i32  toy.output %x : i32 }";

fn trail(m: &Module, op: Op) -> String {
    m.attr(op, "toy.trail").and_then(|trail| m.as_str(trail)).unwrap_or_default().to_owned()
}

/// The trails of the root, `@a`, the inner module, `@b` and the scope.
fn trails(pipeline: &str) -> Result<Vec<String>> {
    let m = PassManager::parse(pipeline, PASSES)?.run(parse(NESTED))?;
    Ok(m.walk(m.root()).filter(|&op| !m.regions(op).is_empty()).map(|op| trail(&m, op)).collect())
}

#[test]
fn a_nested_pipeline_runs_on_direct_children_in_order() {
    for (pipeline, expected) in [
        ("", ["", "", "", "", ""]),
        ("mark{tag=1}, cse, mark{tag=2}", ["12", "", "", "", ""]),
        ("builtin.module(mark)", ["x", "", "", "", ""]),
        ("toy.func(mark)", ["", "x", "", "", ""]),
        ("builtin.module(builtin.module(toy.func(mark), mark{tag=m}))", ["", "", "m", "x", ""]),
        ("any(any(mark))", ["", "x", "x", "", ""]),
        (" builtin.module (\r\n\ttoy.func( mark {tag=a fail=0 tag=b} ) )\n", ["", "b", "", "", ""]),
        ("mark{tag={a,b} fail=false}", ["a,b", "", "", "", ""]),
        ("mark{tag='a b' fail=false}, mark{tag=\" c\"}", ["a b c", "", "", "", ""]),
    ] {
        assert_eq!(trails(pipeline).unwrap(), expected, "{pipeline}");
    }
}

#[test]
fn a_bad_pipeline_is_an_error_that_says_why() {
    let deep = "a(".repeat(100_000);
    for (pipeline, expected) in [
        ("csse", "did you mean `cse`?"),
        ("mark{tga=1}", "has no option `tga`; did you mean `tag`?"),
        ("mark{fail=perhaps}", "cannot take `fail=perhaps`"),
        ("mark{tag=1", "expected `}`"),
        ("toy.func(mark", "expected `)`"),
        ("mark)", "expected `,`"),
        ("mark cse", "expected `,`"),
        ("mark,,cse", "expected the name of a pass"),
        ("(mark)", "expected the name of a pass"),
        (&deep, "less nesting"),
        ("toy.func(mark{fail})", "test.mlir:1:1: error: 'toy.func' was marked to fail"),
    ] {
        let error = trails(pipeline).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn an_observer_sees_each_run_and_can_end_the_pipeline() {
    let pipeline = PassManager::parse("cse, any(mark), cse", PASSES).unwrap();
    assert_eq!(format!("{pipeline:?}"), "cse,any(mark),cse");
    let mut seen = Vec::new();
    let outcome = pipeline.run_observed(parse(NESTED), |run| {
        seen.push(format!("{} {} {}", run.name, run.module.op_name(run.op), trail(run.module, run.op)));
        if seen.len() == 3 { Err(run.module.error(run.op, "is enough")) } else { Ok(()) }
    });
    assert!(outcome.unwrap_err().to_string().contains("is enough"));
    assert_eq!(seen, ["cse builtin.module ", "mark toy.func x", "mark builtin.module x"]);
}

#[test]
fn threads_share_a_pipeline() {
    let pipeline = PassManager::parse("mark", PASSES).unwrap();
    std::thread::scope(|scope| {
        for thread in [(); 2].map(|()| scope.spawn(|| pipeline.run(parse(NESTED)).unwrap())) {
            let m = thread.join().unwrap();
            assert_eq!(trail(&m, m.root()), "x");
        }
    });
}

#[test]
fn times_add_up_by_name() {
    let mut timing = Timing::default();
    for (name, millis) in [("cse", 500), ("mark", 250), ("cse", 250)] {
        timing.record(name, Duration::from_millis(millis));
    }
    let expected = "    0.7500 ( 75.0%)  cse\n    0.2500 ( 25.0%)  mark\n    1.0000 (100.0%)  Total\n";
    assert_eq!(timing.to_string(), expected);
}
