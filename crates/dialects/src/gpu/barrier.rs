//! `gpu.barrier`, and the memory that it fences.

use spvlower_ir::def::{ArrayOf, Directive, EnumForm};
use spvlower_ir::text::Parser;
use spvlower_ir::*;

use super::AddressSpace;

/// It is no declared attribute, since MLIR 22 would refuse it among the properties of the generic form.
const ADDRESS_SPACES: &str = "address_spaces";
const ONLY_WORKGROUPS: &str = "a barrier is supported only for a whole workgroup";

enum_attr! {
    /// Who waits at a barrier, in MLIR after 22.
    pub(super) enum BarrierScope = "gpu.barrier_scope", EnumForm::Dotted {
        Subgroup = 1 "subgroup", Workgroup = 2 "workgroup", Cluster = 3 "cluster",
    }
}

op! {
    /// Waits for the whole workgroup, and makes what each invocation wrote before it visible to the others: in the
    /// [memory that it names](Barrier::address_spaces), or else in all.
    pub Barrier = "gpu.barrier" {
        format: "custom<Fence>() attr-dict",
        directives: [Directive::read_only("Fence", parse_fence)],
        upgrade: upgrade,
        verify: verify,
    }
}

impl Barrier {
    /// The memory that it fences, if it says. An empty list fences nothing.
    pub fn address_spaces(self, m: &Module) -> Option<ArrayOf<AddressSpace>> {
        m.attr_as(self.op(), ADDRESS_SPACES)
    }

    /// Makes a barrier that fences only `spaces`.
    pub fn build_fencing(b: &mut Builder<'_>, spaces: &[AddressSpace]) -> Self {
        let barrier = Self::build(b);
        b.set_attr(barrier.op(), ADDRESS_SPACES, ArrayOf(spaces.into()));
        barrier
    }
}

/// `memfence [#gpu.address_space<workgroup>] scope <workgroup>`, where either part may be missing.
fn parse_fence(p: &mut Parser<'_>, state: &mut OpState, _: &[&'static str]) -> Result<()> {
    loop {
        let start = p.position();
        if p.eat("memfence") {
            let spaces = p.attribute()?;
            state.set_attr(&mut p.m, ADDRESS_SPACES, spaces);
        } else if p.eat("scope") {
            if p.angled(|p| p.enum_case(BarrierScope::DEF))? != BarrierScope::Workgroup as u32 {
                return Err(p.unsupported(start, ONLY_WORKGROUPS));
            }
        } else if p.peek("named") {
            return Err(p.unsupported(start, ONLY_WORKGROUPS));
        } else {
            return Ok(());
        }
    }
}

fn upgrade(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let scope = state.take_attr(&p.m, "scope");
    if scope.is_some_and(|scope| p.m.read_attr(scope) != Some(BarrierScope::Workgroup)) {
        return Err(p.unsupported(p.op_position(), ONLY_WORKGROUPS));
    }
    Ok(())
}

fn verify(op: Barrier, v: &Verifier<'_>) -> Verdict {
    let Some(spaces) = v.attr(op.op(), ADDRESS_SPACES) else { return Ok(()) };
    let is_space = |&each: &Attr| v.read_attr::<AddressSpace>(each).is_some();
    if v.as_array(spaces).is_some_and(|spaces| spaces.iter().all(is_space)) {
        return Ok(());
    }
    Err(format!("needs a list of `#gpu.address_space` to fence, but has {}", v.show_attr(spaces)))
}
