//! Statements on memory: loads, stores and atomics, through views of buffers and of private arrays.

use super::{INVOCATIONS, SIDE, STORED_WIDTHS, Ty, Var, Writer};

/// A memref of rank 2, with a dynamic offset.
#[derive(Clone)]
pub(super) struct View {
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

    fn root(&mut self, width: u32, is_private: bool, op: String) {
        let view =
            View { var: self.fresh(Ty::scalar(width)), shape: [SIDE; 2], strides: [SIDE, 1], is_private };
        self.line(format_args!("{} = {op} to {}", view.var, view.ty()));
        self.buffer_count += 1;
        self.views.push(view);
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

    /// The name of an `index` under `bound` that depends on the data.
    pub(super) fn index(&mut self, bound: usize) -> String {
        let any = self.any_of(Ty::scalar(32));
        let var = self.remainder(any, bound as u64);
        self.temporary(format_args!("arith.index_cast {var} : i32 to index"))
    }

    fn element(&mut self, view: &View) -> String {
        let [row, column] = view.shape.map(|size| self.index(size));
        format!("{}[{row}, {column}]", view.var)
    }

    fn read(&mut self, view: &View, op: String) {
        let loaded = self.define(view.var.ty, op);
        self.vars.push(loaded);
    }

    pub(super) fn load(&mut self, view: &View) {
        if self.vars.is_empty() {
            let zero = self.constant(Ty::scalar(32), 0);
            self.vars.push(zero);
        }
        let element = self.element(view);
        self.read(view, format!("memref.load {element} : {}", view.ty()));
    }

    pub(super) fn store(&mut self, view: &View, value: Var) {
        let element = self.element(view);
        self.line(format_args!("memref.store {value}, {element} : {}", view.ty()));
    }

    fn atomic_add(&mut self, view: &View) {
        let ty = view.var.ty;
        // Not every target can make 64 bits atomic.
        if (8..=32).contains(&ty.width) {
            let (value, element) = (self.any_of(ty), self.element(view));
            self.read(
                view,
                format!("memref.atomic_rmw addi {value}, {element} : ({ty}, {}) -> {ty}", view.ty()),
            );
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
        self.views.push(view);
    }

    fn subview(&mut self, from: &View) {
        let steps = [0, 1].map(|_| 1 + self.below(2));
        let shape = [0, 1].map(|dim| 1 + self.below(from.shape[dim].div_ceil(steps[dim])));
        let [first, second] = [0, 1].map(|dim| self.index(from.shape[dim] - (shape[dim] - 1) * steps[dim]));
        let view = View {
            var: self.fresh(from.var.ty),
            shape,
            strides: [0, 1].map(|dim| from.strides[dim] * steps[dim]),
            ..*from
        };
        let op = format!("memref.subview {}[{first}, {second}] {shape:?} {steps:?}", from.var);
        self.line(format_args!("{} = {op} : {} to {}", view.var, from.ty(), view.ty()));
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
        self.root(width, true, format!("memref.cast {array} : {ty}"));
    }
}
