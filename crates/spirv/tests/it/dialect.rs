//! The ops that the grammar gives.

use spvlower_ir::Registry;
use spvlower_spirv::*;

use crate::{parse, shader};

#[test]
fn every_instruction_has_a_sound_op_that_leads_back_to_it() {
    let core =
        (0..8192).filter_map(Opcode::from_u32).inspect(|&each| assert_eq!(opcode_of(op(each)), Some(each)));
    let shader = (0..256).filter_map(Gl::from_u32).inspect(|&each| assert_eq!(gl_of(gl(each)), Some(each)));
    let kernel = (0..256).filter_map(Cl::from_u32).inspect(|&each| assert_eq!(cl_of(cl(each)), Some(each)));
    let defs: Vec<_> = core.map(op).chain(shader.map(gl)).chain(kernel.map(cl)).collect();
    assert_eq!(defs.len(), 863 + 81 + 162);
    for def in defs.iter().chain(DIALECT.ops()) {
        def.check().unwrap();
    }
}

/// The struct `name` of a ring in which each points to the next, as MLIR spells it: `open` get no second body.
fn ring(name: usize, length: usize, open: &[usize]) -> String {
    if open.contains(&name) {
        return format!("!spirv.struct<S{name}>");
    }
    let next = ring((name + 1) % length, length, &[open, &[name]].concat());
    format!("!spirv.struct<S{name}, (!spirv.ptr<{next}, Uniform>)>")
}

#[test]
fn structs_that_point_to_each_other_are_spelled_whole_from_each_of_them() {
    for length in 1..5 {
        let variable =
            |at| format!("  spirv.GlobalVariable @v{at} : !spirv.ptr<{}, Uniform>", ring(at, length, &[]));
        let text = shader(&(0..length).map(variable).collect::<Vec<_>>().join("\n"));
        assert_eq!(parse(&text).to_string().trim_end(), text);
    }
}

#[test]
fn a_result_type_that_the_custom_form_would_lose_is_printed() {
    for (name, operands, types) in [
        ("MatrixTimesScalar", "%m, %x", "!spirv.matrix<2 x vector<2xf32>>, f32"),
        ("VectorExtractDynamic", "%v, %i", "vector<2xf32>, i32"),
        ("VectorInsertDynamic", "%v, %x, %i", "vector<2xf32>, f32, i32"),
    ] {
        let text = shader(&format!(
            r#"spirv.func @f(%m: !spirv.matrix<2 x vector<2xf32>>, %v: vector<2xf32>, %x: f32, %i: i32) -> f16 "None" {{
                 %r = "spirv.raw.{name}"({operands}) : ({types}) -> f16
                 spirv.ReturnValue %r : f16
               }}"#
        ));
        let printed = parse(&text).to_string();
        assert_eq!(parse(&printed).to_string(), printed);
    }
}

/// Branches that differ only in their blocks and values, and in the type of the last block's argument.
fn alike_branches(last: &str) -> String {
    shader(&format!(
        r#"  spirv.func @f(%arg0: i1, %arg1: i32, %arg2: i32) "None" {{
    spirv.BranchConditional %arg0, ^bb1(%arg1 : i32), ^bb2(%arg2 : i32)
  ^bb1(%0: i32):
    spirv.BranchConditional %arg0, ^bb3(%0 : i32), ^bb2(%arg1 : i32)
  ^bb2(%1: i32):
    spirv.BranchConditional %arg0, ^bb3(%1 : i32), ^bb3(%1 : i32)
  ^bb3(%2: i32):
    spirv.Branch ^bb4(%2 : i32)
  ^bb4(%3: i32):
    spirv.Branch ^bb5(%arg2 : i32)
  ^bb5(%4: {last}):
    spirv.Return
  }}"#
    ))
}

#[test]
fn branches_that_are_alike_are_each_printed_and_checked() {
    let text = alike_branches("i32");
    assert_eq!(parse(&text).to_string().trim_end(), text);
    let error = Registry::new().with(&DIALECT).parse("test.mlir", alike_branches("f32")).unwrap_err();
    assert!(
        error.to_string().starts_with("test.mlir:11:5: error: 'spirv.Branch' has branch arguments"),
        "{error}"
    );
}
