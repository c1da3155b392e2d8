//! Text of a few bytes. Copying a fixed number and cutting off the excess is much quicker than copying just enough.

#[derive(Clone, Copy)]
pub(super) struct Short<const N: usize> {
    bytes: [u8; N],
    length: u8,
}

impl<const N: usize> Short<N> {
    /// `text` has at most `N` bytes.
    pub fn new(text: &[u8]) -> Self {
        let mut bytes = [0; N];
        bytes[..text.len()].copy_from_slice(text);
        Short { bytes, length: text.len() as u8 }
    }

    #[inline]
    pub fn append_to(&self, out: &mut Vec<u8>) {
        append_prefix(out, &self.bytes, self.length.into());
    }
}

/// Appends the first `length` of `bytes`, or all of them.
#[inline]
pub(super) fn append_prefix<const N: usize>(out: &mut Vec<u8>, bytes: &[u8; N], length: usize) {
    let end = out.len() + length;
    out.extend_from_slice(bytes);
    out.truncate(end);
}
