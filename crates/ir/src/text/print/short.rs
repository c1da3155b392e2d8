//! Text of a few bytes. Copying a fixed number and cutting off the excess is much quicker than copying just enough.

use super::Printer;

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
}

impl Printer<'_> {
    #[inline]
    pub(super) fn short<const N: usize>(&mut self, text: &Short<N>) {
        self.prefix(&text.bytes, text.length.into());
    }

    /// The first `length` of `bytes`, or all of them.
    #[inline]
    pub(super) fn prefix<const N: usize>(&mut self, bytes: &[u8; N], length: usize) {
        let end = self.out.len() + length;
        self.out.extend_from_slice(bytes);
        self.out.truncate(end);
    }
}
