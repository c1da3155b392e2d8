//! Facts about source IR, each worked out by one piece of code. They ask an op only what its definition declares, and
//! assume the worst of one that declares nothing.

mod calls;
mod kernels;
mod launches;
mod layout;
mod ranges;
mod sharing;
mod uniformity;
mod usage;

use std::cell::RefCell;
use std::rc::Rc;

pub(crate) use calls::{CallGraph, Summary, lanes_spanned, references};
pub(crate) use kernels::*;
pub(crate) use launches::{Agreed, Launches, launches};
pub(crate) use layout::Layout;
pub(crate) use ranges::Ranges;
use rustc_hash::FxHashMap;
pub(crate) use sharing::{Fence, shared_buffers};
use spvlower_ir::{Module, Type, Value};
use spvlower_rewrite::NoMatch;
pub(crate) use uniformity::Uniformity;
pub(crate) use usage::{Usage, base_of, differ_only_in_sign};

use crate::profile::Profile;

/// The analyses that one conversion asks, with what they have found so far.
pub(crate) struct Analyses {
    pub ranges: Ranges,
    pub uniformity: Uniformity,
    layouts: RefCell<FxHashMap<Type, Rc<Layout>>>,
    usages: RefCell<FxHashMap<Value, Rc<Usage>>>,
}

impl Analyses {
    pub fn new(profile: &Profile) -> Self {
        Self {
            ranges: Ranges::new(profile.index_width),
            uniformity: Uniformity::default(),
            layouts: RefCell::default(),
            usages: RefCell::default(),
        }
    }

    /// The layout of the memref type `ty`, or why SPIR-V cannot hold it.
    #[inline]
    pub fn layout(&self, m: &Module, profile: &Profile, ty: Type) -> Result<Rc<Layout>, NoMatch> {
        if let Some(known) = self.layouts.borrow().get(&ty) {
            return Ok(Rc::clone(known));
        }
        let layout = Rc::new(Layout::read(m, profile, ty)?);
        self.layouts.borrow_mut().insert(ty, Rc::clone(&layout));
        Ok(layout)
    }

    /// What is done with the memref `base` and its views.
    pub fn usage(&self, m: &Module, base: Value) -> Rc<Usage> {
        Rc::clone(self.usages.borrow_mut().entry(base).or_insert_with(|| Rc::new(Usage::of(m, &[base]))))
    }
}
