//! Runs MLIR programs: on Vulkan, on OpenCL, or on a reference interpreter that needs no driver. It can also check a
//! device against that reference.
//!
//! A [`Runner`] takes a whole module. It interprets the host code, and launches the kernels.
//!
//! ```
//! use spvlower_run::{Call, Runner};
//!
//! let text = "gpu.module @kernels {
//!   gpu.func @square(%data: memref<?xf32>) kernel attributes {known_block_size = array<i32: 2, 1, 1>} {
//!     %i = gpu.global_id x
//!     %x = memref.load %data[%i] : memref<?xf32>
//!     %y = arith.mulf %x, %x : f32
//!     memref.store %y, %data[%i] : memref<?xf32>
//!     gpu.return
//!   }
//! }";
//! let module = spvlower::Compiler::new().parse("square.mlir", text)?;
//! let call = Call::new([[1f32, 2.0, 3.0, 4.0][..].into()]).groups([2, 1, 1]);
//! let outcome = Runner::new().run(module, &call, &mut std::io::stdout())?;
//! assert_eq!(outcome.arguments[0].as_ref().unwrap().array.to_string(), "[1.0, 4.0, 9.0, 16.0]");
//! # Ok::<(), spvlower::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | Run on a device, and check it | [`Runner::device`], [`Runner::check`] |
//! | Compile for a device | [`Device::list`], [`DeviceInfo::target`] |
//! | Launch a binary from a host of your own | [`Device::load`], [`Binary::launch`] |
//! | Run ops of your own on the reference | [`Meanings`] |

mod check;
mod device;
mod meanings;
mod reference;
mod runner;
mod values;

pub use device::{
    Binary, Buffer, Device, DeviceError, DeviceInfo, DeviceKind, DeviceOptions, Dispatch, Operand, Traffic,
};
pub use meanings::Meanings;
pub use runner::{Call, KernelTime, Outcome, Runner};
pub use spvlower::reflect::Api;
pub use values::{Argument, Array, Item, NpyError, Number, Output, Pattern, ShapeError};

/// Makes the example in the manual a doctest.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/running.md")]
struct Manual;
