//! `workload KERNELS ROUNDS` prints a module of the benchmarks, to time whole compilers on.

mod kernels;

use clap::Parser;

#[derive(Parser)]
struct Size {
    /// The number of kernels
    kernels: usize,
    /// The length of each, in rounds of 28 ops
    rounds: i64,
}

fn main() {
    let size = Size::parse();
    print!("{}", kernels::build(size.kernels, size.rounds));
}
