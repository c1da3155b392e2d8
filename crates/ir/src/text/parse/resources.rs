//! `dense_resource<name>` constants, and the `{-# ... #-}` section at the end of a file that holds their bytes.
//! They are read as ordinary dense constants.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::Parser;
use crate::*;

/// The hex digits that open a blob, which give its alignment.
const HEADER_DIGITS: usize = 8;

#[derive(Default)]
pub(super) struct Resources<'s> {
    /// The text of each blob, once the section has been read.
    blobs: Option<FxHashMap<Cow<'s, str>, Cow<'s, str>>>,
    constants: FxHashMap<(Cow<'s, str>, Type), Attr>,
}

impl<'s> Parser<'s> {
    pub(super) fn dense_resource(&mut self) -> Result<Attr> {
        let start = self.at;
        self.expect("dense_resource")?;
        let key = (self.angled(Self::keyword_or_string)?, self.colon_type()?);
        if let Some(&attr) = self.resources.constants.get(&key) {
            return Ok(attr);
        }
        if let (None, Some(section)) = (&self.resources.blobs, self.text.rfind("{-#")) {
            let resume = std::mem::replace(&mut self.at, section);
            self.resource_section()?;
            self.at = resume;
        }
        let (name, ty) = (&key.0, key.1);
        let Some(blob) = self.resources.blobs.as_ref().and_then(|blobs| blobs.get(name)) else {
            return Err(
                self.error_at(start, format!("the file has no resource called `{}`", name.escape_debug()))
            );
        };
        let bits = self.blob_elements(blob, ty).ok_or_else(|| {
            self.error_at(start, format!("the bytes of this resource do not fit {}", self.m.show_type(ty)))
        })?;
        let attr = self.m.elements_attr(ty, &bits);
        self.resources.constants.insert(key, attr);
        Ok(attr)
    }

    fn blob_elements(&self, blob: &str, ty: Type) -> Option<Vec<u64>> {
        let (count, element) = (self.m.element_count(ty)?, self.m.element_type(ty)?);
        let (scalar, parts) = self.m.element_type(element).map_or((element, 1), |part| (part, 2));
        // Unlike a dense literal, a blob gives each `i1` a byte.
        let stored = if scalar == Type::I1 { Type::I8 } else { scalar };
        let bits = self.unpack(blob.strip_prefix("0x")?.get(HEADER_DIGITS..)?, stored, count)?;
        (bits.len() as u128 == count as u128 * parts).then_some(bits)
    }

    /// `{-# kind: { owner: { name: value, ... }, ... }, ... #-}`
    pub(super) fn resource_section(&mut self) -> Result<()> {
        let mut blobs = FxHashMap::default();
        let key = |p: &mut Self| p.keyword_or_string().and_then(|key| p.expect(":").map(|()| key));
        self.list::<(), ()>("{-#", "#-}", |p| {
            key(p)?;
            p.list("{", "}", |p| {
                let owner = key(p)?;
                p.list("{", "}", |p| {
                    let (name, value) = (key(p)?, p.keyword_or_string()?);
                    blobs.extend((owner == "builtin").then_some((name, value)));
                    Ok(())
                })
            })
        })?;
        self.resources.blobs = Some(blobs);
        Ok(())
    }
}
