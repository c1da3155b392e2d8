//! Device code that has been compiled, as it stands in the host's module.

use spvlower_ir::def::{AttrDef, Symbol};
use spvlower_ir::text::{Parser, Printer};
use spvlower_ir::*;

op! {
    /// The compiled forms of a module, one [`object`] for each target. A launch names its kernels as it did the module's.
    pub Binary = "gpu.binary" {
        attrs: [sym_name: Symbol, objects: Params],
        options: [offloading_handler as "offloadingHandler": Attr],
        traits: [SYMBOL],
        format: "$sym_name (`<` $offloadingHandler^ `>`)? attr-dict $objects",
    }
}

/// `#gpu.object<target, key = value, "bytes">`. Its parameters are the target, and then a key and a value for each other
/// part. The bytes may have the empty key.
pub(super) static OBJECT: AttrDef = AttrDef { name: "gpu.object", parse: parse_object, print: print_object };

/// The attribute that holds the `bytes` which were compiled for `target`.
pub fn object(m: &mut Module, target: Attr, bytes: &[u8]) -> Attr {
    let (key, bytes) = (m.string_attr(""), m.intern_attr(AttrKind::Bytes(bytes.into())));
    m.dialect_attr(&OBJECT, &[target, key, bytes])
}

fn parse_object(p: &mut Parser<'_>) -> Result<Attr> {
    p.angled(|p| {
        let mut params = Params::from_slice(&[p.attribute()?]);
        while p.eat(",") {
            let key =
                if p.peek("\"") { "" } else { p.keyword().and_then(|key| p.expect("=").map(|()| key))? };
            params.extend([p.m.string_attr(key), p.attribute()?]);
        }
        Ok(p.m.dialect_attr(&OBJECT, &params))
    })
}

fn print_object(attr: Attr, p: &mut Printer<'_>) {
    let m = p.m;
    let Some((&target, parts)) = m.attr_params(attr, &OBJECT).and_then(<[_]>::split_first) else { return };
    p.text("<");
    p.attribute(target);
    for part in parts.chunks_exact(2) {
        p.text(", ");
        if let Some(key) = m.as_str(part[0]).filter(|key| !key.is_empty()) {
            p.display(format_args!("{key} = "));
        }
        p.attribute(part[1]);
    }
    p.text(">");
}
