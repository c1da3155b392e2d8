//! The ops that the grammar gives.

use spvlower_spirv::*;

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
