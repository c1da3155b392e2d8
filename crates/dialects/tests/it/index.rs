//! The syntax, checks and folders of `index`.

use crate::arith::{VALUES, folded, prints_as_written};
use crate::refused;

#[test]
fn ops_are_printed_as_written() {
    prints_as_written(&[
        "index.constant -3",
        "index.bool.constant true",
        "index.sizeof",
        "index.ceildivs %i, %i",
        "index.cmp slt(%i, %i)",
        "index.castu %i : index to ui8",
    ]);
    refused(&format!("{VALUES}index.casts %a : i32 to i64"), "must be index");
}

#[test]
fn only_what_holds_at_both_widths_folds() {
    let fold = |op: &str| folded(&format!("%l = index.constant -7  %r = index.constant 2  index.{op}"));
    assert_eq!(fold("floordivs %l, %r").as_deref(), Some("-4 : index"));
    assert_eq!(fold("cmp ugt(%l, %r)").as_deref(), Some("true"));
    assert_eq!(fold("casts %l : index to i64").as_deref(), Some("-7 : i64"));
    assert_eq!([fold("shru %l, %r"), fold("castu %l : index to i64"), fold("sizeof")], [None, None, None]);
}
