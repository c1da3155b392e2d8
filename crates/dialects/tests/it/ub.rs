//! The syntax of `ub`.

use crate::arith::prints_as_written;
use crate::round_trip;

#[test]
fn ops_are_printed_as_written() {
    prints_as_written(&["ub.poison : vector<2xf32>"]);
    assert!(round_trip("%0 = ub.poison <#ub.poison> : i32").contains("ub.poison : i32"));
    assert!(round_trip(r#""test.region"() ({ ub.unreachable }) : () -> ()"#).contains("ub.unreachable"));
}
