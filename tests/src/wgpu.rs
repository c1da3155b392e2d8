//! What wgpu does with a binary: naga reads it, validates it, and writes it again for the platform's own API.

use naga::back::{msl, spv, wgsl};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use spvlower::reflect::Reflection;

use crate::Fallible;

/// What naga may accept on a device with the features that `reflection` asks for, and no others.
fn capabilities(reflection: &Reflection) -> Fallible<Capabilities> {
    let mut all = Capabilities::empty();
    for feature in &reflection.device.features {
        all |= match feature.as_str() {
            "SHADER_F16" => Capabilities::SHADER_FLOAT16,
            "SHADER_F64" => Capabilities::FLOAT64,
            "SUBGROUP" => Capabilities::SUBGROUP | Capabilities::SUBGROUP_BARRIER,
            other => Capabilities::from_name(other).ok_or(format!("wgpu has no feature {other}"))?,
        };
    }
    Ok(all)
}

/// The binary that wgpu would give a Vulkan driver. On the way, the module must become WGSL that reads back, and MSL.
pub(crate) fn translate(words: &[u32], reflection: Option<&Reflection>) -> Fallible<Vec<u32>> {
    let options = naga::front::spv::Options { strict_capabilities: true, ..Default::default() };
    let module = naga::front::spv::Frontend::new(words.iter().copied(), &options).parse()?;
    let capabilities = reflection.map_or(Ok(Capabilities::all()), capabilities)?;
    let validate = |module: &naga::Module| {
        Validator::new(ValidationFlags::all(), capabilities)
            .validate(module)
            .map_err(|why| format!("{why:?}"))
    };
    let info = validate(&module)?;

    let text = wgsl::write_string(&module, &info, wgsl::WriterFlags::empty())?;
    validate(&naga::front::wgsl::parse_str(&text).map_err(|why| why.emit_to_string(&text))?)?;
    // Metal has no f64, and of 64-bit atomics only the minimum and the maximum.
    if !capabilities.intersects(Capabilities::FLOAT64 | Capabilities::SHADER_INT64_ATOMIC_ALL_OPS) {
        let options = msl::Options { lang_version: (3, 1), ..Default::default() };
        msl::write_string(&module, &info, &options, &Default::default())?;
    }
    Ok(spv::write_vec(&module, &info, &spv::Options { lang_version: (1, 3), ..Default::default() }, None)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Hosts that were written before the target `wgpu` load such a binary.
    #[test]
    fn naga_takes_the_push_constants_of_a_binary_for_vulkan() {
        let source = include_str!("../../examples/kernels/saxpy.mlir");
        let words = spvlower::Compiler::new().compile_text("saxpy.mlir", source).unwrap();
        let module = naga::front::spv::Frontend::new(words.into_iter(), &Default::default()).parse().unwrap();
        Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).unwrap();
    }
}
