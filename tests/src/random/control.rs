//! Statements with regions, blocks and calls. Each yields one value.

use super::{Ty, Var, Writer};

impl Writer<'_> {
    pub(super) fn control(&mut self) {
        let ty = self.any_type();
        let result = self.fresh(ty);
        match self.below(6) {
            0 => self.branch(result),
            1 => self.counted_loop(result),
            2 => self.switch(result),
            3 => self.while_loop(result),
            4 => self.blocks(result),
            _ => self.call(result),
        }
        self.vars.push(result);
    }

    /// Writes statements that see `arguments`, and a value of type `ty` for the caller to yield.
    fn body(&mut self, arguments: &[Var], ty: Ty) -> Var {
        let (var_count, view_count) = (self.vars.len(), self.views.len());
        self.vars.extend(arguments);
        self.depth += 1;
        self.statements(4);
        let yielded = self.any_of(ty);
        self.depth -= 1;
        self.vars.truncate(var_count);
        self.views.truncate(view_count);
        yielded
    }

    /// A body between `opening` and the end of its region.
    fn region(&mut self, opening: String, arguments: &[Var], ty: Ty) {
        self.line(opening);
        let yielded = self.body(arguments, ty);
        self.line(format_args!("  scf.yield {yielded} : {ty} }}"));
    }

    fn branch(&mut self, result: Var) {
        let (condition, ty) = (self.condition(), result.ty);
        self.region(format!("{result} = scf.if {condition} -> ({ty}) {{"), &[], ty);
        self.region("else {".into(), &[], ty);
    }

    fn switch(&mut self, result: Var) {
        let (index, ty) = (self.index(4), result.ty);
        self.line(format_args!("{result} = scf.index_switch {index} -> {ty}"));
        for label in ["case 0 {", "case 1 {", "default {"] {
            self.region(label.into(), &[], ty);
        }
    }

    /// A count of 0 to 3 trips, and the constants 0 and 1, all of one type.
    fn trips(&mut self) -> [Var; 3] {
        let ty = Ty::scalar(self.one_of(&[32, 8, 64, 16]));
        let any = self.any_of(ty);
        [self.remainder(any, 4), self.constant(ty, 0), self.constant(ty, 1)]
    }

    fn counted_loop(&mut self, result: Var) {
        let ([trips, zero, one], ty) = (self.trips(), result.ty);
        let (initial, counter, carried) = (self.any_of(ty), self.fresh(trips.ty), self.fresh(ty));
        let bounds = format!("{counter} = {zero} to {trips} step {one}");
        let opening = format!(
            "{result} = scf.for {bounds} iter_args({carried} = {initial}) -> ({ty}) : {} {{",
            trips.ty
        );
        self.region(opening, &[counter, carried], ty);
    }

    fn while_loop(&mut self, result: Var) {
        let ([trips, zero, one], ty) = (self.trips(), result.ty);
        let (initial, count) = (self.any_of(ty), trips.ty);
        let [counter, carried, tested, passed, both] = [count, ty, count, ty, ty].map(|ty| self.fresh(ty));
        let types = format!("{count}, {ty}");
        self.line(format_args!(
            "{both}:2 = scf.while ({tested} = {zero}, {passed} = {initial}) : ({types}) -> ({ty}, {count}) {{"
        ));
        let more = self.temporary(format_args!("arith.cmpi ult, {tested}, {trips} : {count}"));
        self.line(format_args!("scf.condition({more}) {passed}, {tested} : {ty}, {count}"));
        self.line(format_args!("}} do {{ ^body({carried}: {ty}, {counter}: {count}):"));
        let yielded = self.body(&[counter, carried], ty);
        let next = self.temporary(format_args!("arith.addi {counter}, {one} : {count}"));
        self.line(format_args!("scf.yield {next}, {yielded} : {types} }}"));
        self.line(format_args!("{result} = arith.ori {both}#0, {both}#0 : {ty}"));
    }

    /// A loop of blocks that may break.
    fn blocks(&mut self, result: Var) {
        let ([trips, zero, one], ty) = (self.trips(), result.ty);
        let (initial, count) = (self.any_of(ty), trips.ty);
        let [counter, carried, last] = [count, ty, ty].map(|ty| self.fresh(ty));
        self.line(format_args!(
            "{result} = scf.execute_region -> {ty} {{ cf.br ^head({zero}, {initial} : {count}, {ty})"
        ));
        self.line(format_args!("^head({counter}: {count}, {carried}: {ty}):"));
        let more = self.temporary(format_args!("arith.cmpi ult, {counter}, {trips} : {count}"));
        self.line(format_args!("cf.cond_br {more}, ^body, ^exit({carried} : {ty}) ^body:"));
        let yielded = self.body(&[counter, carried], ty);
        let breaks = self.convert(yielded, Ty::scalar(1));
        let next = self.temporary(format_args!("arith.addi {counter}, {one} : {count}"));
        self.line(format_args!(
            "cf.cond_br {breaks}, ^exit({yielded} : {ty}), ^head({next}, {yielded} : {count}, {ty})"
        ));
        self.line(format_args!("^exit({last}: {ty}): scf.yield {last} : {ty} }}"));
    }

    /// Calls a new function with two values and, if there is one, a view. They keep their names inside.
    fn call(&mut self, result: Var) {
        let mut passed = vec![self.any(), self.any()];
        passed.dedup_by_key(|var| var.id);
        let view: Vec<_> = self.views.last().cloned().into_iter().collect();
        let (names, types): (Vec<_>, Vec<_>) =
            (passed.iter().map(|var| (var.to_string(), var.ty.to_string())))
                .chain(view.iter().map(|view| view.argument()))
                .unzip();
        let (name, ty) = (format!("@f{}", result.id), result.ty);
        self.line(format_args!(
            "{result} = func.call {name}({}) : ({}) -> {ty}",
            names.join(", "),
            types.join(", ")
        ));

        let outer = (
            std::mem::take(&mut self.text),
            std::mem::replace(&mut self.vars, passed),
            std::mem::replace(&mut self.views, view),
        );
        let yielded = self.body(&[], ty);
        let parameters: Vec<String> =
            names.iter().zip(&types).map(|(name, ty)| format!("{name}: {ty}")).collect();
        self.helpers += &format!(
            "func.func {name}({}) -> {ty} {{\n{}  return {yielded} : {ty}\n}}\n",
            parameters.join(", "),
            self.text,
        );
        (self.text, self.vars, self.views) = outer;
    }
}
