//! The numbers of a constant attribute, whether or not the module has decoded it.

use spvlower::Module;
use spvlower::ir::Attr;

use super::types::Scalar;

/// The bits of each scalar of `value`, over and over, since a splat holds one element for all. A refusal says why there are none.
pub(super) fn scalars(
    m: &Module,
    value: Attr,
    scalar: Scalar,
) -> Result<Box<dyn Iterator<Item = u64>>, String> {
    if let Some(decoded) = m.as_elements(value) {
        return Ok(Box::new(decoded.into_iter().cycle()));
    }
    let reason = |error: spvlower::Error| {
        error.diagnostics().first().map(|first| first.message.clone()).unwrap_or_default()
    };
    let bytes = m
        .constant_bytes(value)
        .map_err(|error| format!("needs a constant that cannot be read: {}", reason(error)))?;
    let size = if scalar.is_index { 8 } else { scalar.number.width().div_ceil(8) as usize };
    let starts = (0..bytes.len() / size).map(move |place| place * size).cycle();
    Ok(Box::new(
        starts.map(move |start| {
            bytes[start..][..size].iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
        }),
    ))
}
