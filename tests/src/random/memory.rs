//! Statements on memory: loads, stores and atomics, through views of buffers and of private arrays.

use super::{INVOCATIONS, SIDE, STORED_WIDTHS, State, Ty, Var, Writer};

/// A memref of rank 2, with a dynamic offset.
#[derive(Clone)]
pub(super) struct View {
    /// In the reference it is the number of a buffer, and an offset.
    var: Var,
    shape: [usize; 2],
    strides: [usize; 2],
    is_private: bool,
}

impl View {
    fn ty(&self) -> String {
        let ([rows, columns], strides) = (self.shape, self.strides);
        format!("memref<{rows}x{columns}x{}, strided<{strides:?}, offset: ?>>", self.var.ty)
    }

    /// Its name and its type.
    pub fn argument(&self) -> (String, String) {
        (self.var.to_string(), self.ty())
    }

    fn locate(&self, state: &State, at: [Var; 2]) -> (usize, usize) {
        let (&[buffer, offset], [row, column]) =
            (&state.values[self.var.id][..], at.map(|var| state.first(var)))
        else {
            unreachable!("a view is a buffer and an offset")
        };
        (
            buffer as usize,
            offset as usize + row as usize * self.strides[0] + column as usize * self.strides[1],
        )
    }
}

impl Writer<'_> {
    /// Makes a view of the invocation's part of a new buffer, and gives the argument for that.
    pub(super) fn argument(&mut self, width: u32) -> String {
        let (name, ty) = (
            format!("%buffer{}", self.buffer_count),
            format!("memref<{INVOCATIONS}x{SIDE}x{SIDE}xi{width}>"),
        );
        self.root(
            width,
            false,
            format!("memref.subview {name}[%id, 0, 0] [1, {SIDE}, {SIDE}] [1, 1, 1] : {ty}"),
        );
        format!("{name}: {ty}")
    }

    fn root(&mut self, width: u32, is_private: bool, op: String) -> View {
        let view =
            View { var: self.fresh(Ty::scalar(width)), shape: [SIDE; 2], strides: [SIDE, 1], is_private };
        self.line(format_args!("{} = {op} to {}", view.var, view.ty()));
        let (id, buffer) = (view.var.id, self.buffer_count);
        self.steps.push(Box::new(move |state| {
            state.buffers.resize(state.buffers.len().max(buffer + 1), vec![0; SIDE * SIDE]);
            state.values[id] = vec![buffer as u64, 0];
        }));
        self.buffer_count += 1;
        self.views.push(view.clone());
        view
    }

    pub(super) fn memory(&mut self) {
        let chosen = self.below(self.views.len());
        let view = self.views[chosen].clone();
        match self.below(12) {
            0..3 => self.load(&view),
            3..7 => {
                let value = self.any_of(view.var.ty);
                self.store(&view, value);
            }
            7 if !view.is_private => self.atomic_add(&view),
            8 => self.transpose(&view),
            9 => self.private_array(),
            _ => self.subview(&view),
        }
    }

    /// A number under `bound` that depends on the data, and its name as an `index`.
    pub(super) fn index(&mut self, bound: usize) -> (Var, String) {
        let any = self.any_of(Ty::scalar(32));
        let var = self.remainder(any, bound as u64);
        (var, self.temporary(format_args!("arith.index_cast {var} : i32 to index")))
    }

    fn element(&mut self, view: &View) -> ([Var; 2], String) {
        let [(row, first), (column, second)] = view.shape.map(|size| self.index(size));
        ([row, column], format!("{}[{first}, {second}]", view.var))
    }

    fn read(&mut self, view: &View, at: [Var; 2], op: String) {
        let view = view.clone();
        let loaded = self.define(view.var.ty, op, move |state, _| {
            let (buffer, position) = view.locate(state, at);
            state.buffers[buffer][position]
        });
        self.vars.push(loaded);
    }

    fn write(&mut self, view: &View, at: [Var; 2], update: impl Fn(&State, u64) -> u64 + 'static) {
        let view = view.clone();
        self.steps.push(Box::new(move |state| {
            let (buffer, position) = view.locate(state, at);
            state.buffers[buffer][position] =
                view.var.ty.wrap(update(state, state.buffers[buffer][position]));
        }));
    }

    pub(super) fn load(&mut self, view: &View) {
        if self.vars.is_empty() {
            let zero = self.constant(Ty::scalar(32), 0);
            self.vars.push(zero);
        }
        let (at, element) = self.element(view);
        self.read(view, at, format!("memref.load {element} : {}", view.ty()));
    }

    pub(super) fn store(&mut self, view: &View, value: Var) {
        let (at, element) = self.element(view);
        self.line(format_args!("memref.store {value}, {element} : {}", view.ty()));
        self.write(view, at, move |state, _| state.first(value));
    }

    fn atomic_add(&mut self, view: &View) {
        let ty = view.var.ty;
        // Not every target can make 64 bits atomic.
        if (8..=32).contains(&ty.width) {
            let (value, (at, element)) = (self.any_of(ty), self.element(view));
            self.read(
                view,
                at,
                format!("memref.atomic_rmw addi {value}, {element} : ({ty}, {}) -> {ty}", view.ty()),
            );
            self.write(view, at, move |state, old| old.wrapping_add(state.first(value)));
        }
    }

    fn transpose(&mut self, from: &View) {
        let ([rows, columns], [first, second]) = (from.shape, from.strides);
        let view =
            View { var: self.fresh(from.var.ty), shape: [columns, rows], strides: [second, first], ..*from };
        self.line(format_args!(
            "{} = memref.transpose {} (i, j) -> (j, i) : {} to {}",
            view.var,
            from.var,
            from.ty(),
            view.ty()
        ));
        let (new, old) = (view.var.id, from.var.id);
        self.steps.push(Box::new(move |state| state.values[new] = state.values[old].clone()));
        self.views.push(view);
    }

    fn subview(&mut self, from: &View) {
        let steps = [0, 1].map(|_| 1 + self.below(2));
        let shape = [0, 1].map(|dim| 1 + self.below(from.shape[dim].div_ceil(steps[dim])));
        let [(row, first), (column, second)] =
            [0, 1].map(|dim| self.index(from.shape[dim] - (shape[dim] - 1) * steps[dim]));
        let view = View {
            var: self.fresh(from.var.ty),
            shape,
            strides: [0, 1].map(|dim| from.strides[dim] * steps[dim]),
            ..*from
        };
        let op = format!("memref.subview {}[{first}, {second}] {shape:?} {steps:?}", from.var);
        self.line(format_args!("{} = {op} : {} to {}", view.var, from.ty(), view.ty()));
        let (id, from) = (view.var.id, from.clone());
        self.steps.push(Box::new(move |state| {
            let (buffer, offset) = from.locate(state, [row, column]);
            state.values[id] = vec![buffer as u64, offset as u64];
        }));
        self.views.push(view);
    }

    /// An `alloca`, filled with one value.
    fn private_array(&mut self) {
        let width = self.one_of(&STORED_WIDTHS);
        let ty = format!("memref<{SIDE}x{SIDE}xi{width}>");
        let (array, value) =
            (self.temporary(format_args!("memref.alloca() : {ty}")), self.any_of(Ty::scalar(width)));
        let [row, column] = [0, 1].map(|_| self.fresh(value.ty));
        self.line(format_args!("affine.parallel ({row}, {column}) = (0, 0) to ({SIDE}, {SIDE}) {{"));
        self.line(format_args!("  affine.store {value}, {array}[{row}, {column}] : {ty} }}"));
        let buffer = self.buffer_count;
        self.root(width, true, format!("memref.cast {array} : {ty}"));
        self.steps.push(Box::new(move |state| state.buffers[buffer] = vec![state.first(value); SIDE * SIDE]));
    }
}
