//! Allocating, freeing, copying and printing.

use super::{Machine, Thread};
use crate::reference::code::{Action, Allocation, MemRefSlots, Slot, Variable};
use crate::reference::constant;
use crate::reference::domain::{Domain, Store, Tracked};
use crate::reference::fault::Fault;
use crate::reference::memory::{Handle, Lifetime};
use crate::reference::print::{self, Piece};
use crate::reference::view::View;

impl<'a, D: Domain> Machine<'_, 'a, D> {
    /// Carries out an action that neither changes the function nor stops the thread.
    #[inline(never)]
    pub(super) fn act(&mut self, thread: &mut Thread<'a, D::Number>, action: &Action) -> Result<(), Fault> {
        match action {
            Action::Allocate(allocation) => self.allocate(thread, allocation)?,
            &Action::Free { storage } => self.free(thread, storage)?,
            &Action::Address { to, storage } => {
                let handle = Handle::from_bits(thread.get(storage).bits());
                thread.set(to, Tracked::exact(self.world.memory.address(handle)));
            }
            &Action::Mark { to } => thread.set(to, Tracked::exact(thread.stack.len() as u64)),
            &Action::Unwind { mark } => {
                let (mark, op) = (thread.get(mark).bits() as usize, thread.op(self.world.m));
                self.unwind(thread, mark, op);
            }
            Action::Copy { source, target } => self.copy(thread, source, target)?,
            Action::Fill { target, element } => self.fill(thread, target, element)?,
            Action::Print(pieces) => self.print(thread, pieces)?,
            &Action::Peer { to, invocation } => {
                let number = self.shared.get(thread.get(invocation).bits() as usize).copied();
                thread.set(to, number.unwrap_or(Tracked::poison(0)));
            }
            Action::Fail(reason) => return Err(Fault::new(reason)),
            Action::Call { .. } | Action::Return(_) | Action::Wait(_) | Action::Launch(_) | Action::Flush => {
            }
        }
        Ok(())
    }

    fn view(&mut self, thread: &Thread<'a, D::Number>, memref: &MemRefSlots) -> Result<View, Fault> {
        Ok(View::from_slots(&memref.ty, &self.decide_all(thread, &memref.slots)?))
    }

    fn allocate(&mut self, thread: &mut Thread<'a, D::Number>, allocation: &Allocation) -> Result<(), Fault> {
        let (sizes, symbols) =
            (self.decide_all(thread, &allocation.sizes)?, self.decide_all(thread, &allocation.symbols)?);
        let signed = |bits| bits as i64;
        let mut view =
            View::of_type(&allocation.to.ty, sizes.into_iter().map(signed), symbols.into_iter().map(signed))?;
        view.storage = match allocation.name {
            Some(name) => self.variable(thread, name, allocation, &view)?,
            None => self.storage(thread, allocation, &view)?,
        };
        for (&slot, bits) in allocation.to.slots.iter().zip(view.to_slots()) {
            thread.set(slot, Tracked::exact(bits));
        }
        Ok(())
    }

    /// The storage of a variable, which is made when it is first named.
    fn variable(
        &mut self,
        thread: &mut Thread<'a, D::Number>,
        name: Variable,
        allocation: &Allocation,
        view: &View,
    ) -> Result<Handle, Fault> {
        let calls =
            if matches!(name, Variable::Site(_)) { thread.trace().skip(1).collect() } else { Vec::new() };
        let key = (name, calls);
        let known = match allocation.lifetime {
            Lifetime::Workgroup => self.group_variables.get(&key),
            Lifetime::Invocation => thread.variables.get(&key),
            _ => self.world.globals.get(&key),
        };
        if let Some(&handle) = known {
            // A dynamic size may differ between invocations, or between trips of a loop.
            self.world.memory.get(handle)?.grow(view.extent())?;
            return Ok(handle);
        }
        let handle = self.storage(thread, allocation, view)?;
        match allocation.lifetime {
            Lifetime::Workgroup => self.group_variables.insert(key, handle),
            Lifetime::Invocation => thread.variables.insert(key, handle),
            _ => self.world.globals.insert(key, handle),
        };
        Ok(handle)
    }

    fn storage(
        &mut self,
        thread: &mut Thread<'a, D::Number>,
        allocation: &Allocation,
        view: &View,
    ) -> Result<Handle, Fault> {
        let memory = &mut self.world.memory;
        let handle = memory.allocate(view.extent(), allocation.lifetime)?;
        match allocation.lifetime {
            Lifetime::Stack => thread.stack.push(handle),
            Lifetime::Invocation => thread.owned.push(handle),
            _ => {}
        }
        match allocation.initial {
            Some(initial) => {
                let scalars =
                    constant::scalars(self.world.m, initial, view.ty.element.scalar).map_err(Fault::new)?;
                let storage = memory.writable(handle)?;
                for (position, bits) in view.positions().zip(scalars) {
                    storage
                        .write(position, view.ty.element.scalar, bits)
                        .ok_or_else(|| storage.overrun(position))?;
                }
            }
            None => self.domain.allocated(memory.get(handle)?),
        }
        memory.get(handle)?.is_constant = allocation.is_constant;
        Ok(handle)
    }

    fn free(&mut self, thread: &mut Thread<'a, D::Number>, storage: Slot) -> Result<(), Fault> {
        let handle = Handle::from_bits(self.decide(thread, storage)?);
        match self.world.memory.get(handle)?.lifetime {
            Lifetime::Heap if self.grid.is_some() => return Err(Fault::new("frees the host's memory")),
            Lifetime::Heap | Lifetime::Invocation => {
                self.world.memory.release(handle, Some(thread.op(self.world.m)))
            }
            // Other invocations, or the caller, have yet to read these.
            Lifetime::Workgroup | Lifetime::Caller => {}
            Lifetime::Stack => return Err(Fault::new("frees memory that is on the stack")),
            Lifetime::Program => return Err(Fault::new("frees a global")),
        }
        // Most are freed in the order of a stack, so that a loop leaves nothing behind.
        thread.owned.pop_if(|last| *last == handle);
        Ok(())
    }

    fn copy(
        &mut self,
        thread: &Thread<'a, D::Number>,
        source: &MemRefSlots,
        target: &MemRefSlots,
    ) -> Result<(), Fault> {
        let (source, target) = (self.view(thread, source)?, self.view(thread, target)?);
        if source.sizes != target.sizes {
            return Err(Fault::new(format!(
                "copies a memref of sizes {:?} to one of {:?}",
                source.sizes, target.sizes
            )));
        }
        if !D::IS_CHECK
            && source.storage != target.storage
            && let (Some(from), Some(to)) = (source.as_run(), target.as_run())
        {
            return self.world.memory.copy_run((source.storage, from), (target.storage, to));
        }
        let (op, scalar) = (thread.op(self.world.m), source.ty.element.scalar);
        for (from, position) in source.positions().zip(target.positions()) {
            let storage = self.world.memory.readable(source.storage)?;
            let bits = storage.read(from, scalar).ok_or_else(|| storage.overrun(from))?;
            let number = self.domain.loaded(storage, from, scalar, bits);
            self.store(target.storage, Store { op, position, scalar, number, update: None })?;
        }
        Ok(())
    }

    fn fill(
        &mut self,
        thread: &Thread<'a, D::Number>,
        target: &MemRefSlots,
        element: &[Slot],
    ) -> Result<(), Fault> {
        let target = self.view(thread, target)?;
        let (op, scalar) = (thread.op(self.world.m), target.ty.element.scalar);
        for (position, &slot) in target.positions().zip(element.iter().cycle()) {
            self.store(
                target.storage,
                Store { op, position, scalar, number: thread.get(slot), update: None },
            )?;
        }
        Ok(())
    }

    fn print(&mut self, thread: &Thread<'a, D::Number>, pieces: &[Piece]) -> Result<(), Fault> {
        let mut text = String::new();
        for piece in pieces {
            match piece {
                Piece::Text(plain) => text += plain,
                Piece::Number(slot, conversion) => text += &conversion.apply(thread.get(*slot).bits()),
                Piece::Header(memref) => text += &print::header(&self.view(thread, memref)?),
                Piece::Elements(memref) => {
                    let view = self.view(thread, memref)?;
                    text += &print::elements(&view, self.world.memory.readable(view.storage)?)?;
                }
            }
        }
        if D::IS_CHECK {
            return Ok(());
        }
        self.world
            .output
            .write_all(text.as_bytes())
            .map_err(|error| Fault::new(format!("cannot print: {error}")))
    }
}
