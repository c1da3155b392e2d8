//! Reads a Vulkan binary, fuses each product that is only added into a multiply-add, and writes it back.
//!
//! Run it with the paths of the input and the output.

use std::error::Error;
use std::fs;

use spvlower::ir::{Attrs, Op};
use spvlower::rewrite::Outcome;
use spvlower::rewrite::greedy::{Matcher, Patterns};
use spvlower::spirv::{self, Gl, Opcode};

/// `a * b + c` becomes `Fma(a, b, c)`.
fn fuse(sum: Op, m: Matcher<'_>) -> Outcome {
    let &[left, right] = m.operands(sum) else { return Err("a sum has two terms".into()) };
    let fusable = [(left, right), (right, left)].into_iter().find_map(|(term, other)| {
        let product = m.producer(term).filter(|&op| spirv::opcode_of(m.def(op)) == Some(Opcode::FMul))?;
        let may_contract = [sum, product].iter().all(|&op| m.attr(op, "no_contraction").is_none());
        (may_contract && m.uses(term).nth(1).is_none())
            .then(|| [m.operands(product)[0], m.operands(product)[1], other])
    });
    let operands = fusable.ok_or("neither term is a product that may be fused")?;

    let mut rw = m.commit();
    let ty = rw.type_of(left);
    let fma = rw.op(spirv::gl(Gl::Fma), &operands, &[ty], Attrs::EMPTY);
    let result = rw.result(fma);
    Ok(rw.replace([result]))
}

fn rewrite(file: &str, binary: &[u8]) -> spvlower::Result<Vec<u32>> {
    let mut module = spirv::deserialize(file, binary)?;
    let root = module.root();
    Patterns::new().add_for(spirv::op(Opcode::FAdd), 1, fuse).apply(&mut module, root)?;
    module.verify()?;
    spirv::serialize(&module)
}

fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, input, output] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: rewrite IN.spv OUT.spv".into());
    };
    Ok(fs::write(output, to_bytes(&rewrite(input, &fs::read(input)?)?))?)
}

#[test]
fn a_polynomial_is_fused_and_computes_the_same() -> spvlower::Result<()> {
    use spvlower_tests::{Arg, kernel, vulkan_targets};

    let body = "%x = memref.load %data[%i] : memref<4xf32>
                %square = arith.mulf %x, %x : f32
                %inner = arith.addf %square, %x : f32
                %product = arith.mulf %inner, %x : f32
                %y = arith.addf %x, %product : f32
                memref.store %y, %data[%i] : memref<4xf32>";
    for driver in vulkan_targets() {
        let before = driver.compile(&kernel("%data: memref<4xf32>", 4, body));
        let after = rewrite("before.spv", &to_bytes(&before))?;

        let text = spirv::deserialize("after.spv", &to_bytes(&after))?.to_string();
        assert_eq!((text.matches("GL.Fma").count(), text.matches("FMul").count()), (2, 0), "{text}");
        let output = driver.load(&after).run([1, 1, 1], &[Arg::buffer(&[0f32, 1., 2., -3.])]);
        assert_eq!(output.get::<f32>(0), [0., 3., 14., -21.], "{driver}");
    }
    Ok(())
}
