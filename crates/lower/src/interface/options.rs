//! The choices that an embedder has in how kernels are called.

/// How the host passes arguments on Vulkan. The default gives each argument a storage buffer of its own.
///
/// On OpenCL every argument is a parameter, and these change nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct InterfaceOptions {
    /// Scalar and vector arguments follow the dynamic values, and only memrefs take bindings.
    pub packed_scalars: bool,
    /// Memrefs are passed as buffer device addresses among those values. It needs `PhysicalStorageBufferAddresses`.
    pub buffer_addresses: bool,
    /// `index` has 64 bits, and so has each dynamic value. It needs `Int64`.
    pub wide_index: bool,
    /// The memref arguments of a kernel may overlap.
    pub may_overlap: bool,
}

impl InterfaceOptions {
    /// The `unit` attribute of a scalar or vector argument that makes it a push constant.
    pub const AS_PUSH_CONSTANT: &str = "spvlower.as_push_constant";
    /// The attribute of a scalar argument that makes it the specialization constant with this `i32` id.
    pub const SPEC_ID: &str = "spvlower.as_spec_constant";
    /// The `unit` attribute of a kernel that says [`may_overlap`](Self::may_overlap) of it alone.
    pub const MAY_OVERLAP: &str = "spvlower.may_overlap";

    /// Sets [`packed_scalars`](Self::packed_scalars).
    #[must_use]
    pub fn with_packed_scalars(self, packed_scalars: bool) -> Self {
        Self { packed_scalars, ..self }
    }

    /// Sets [`buffer_addresses`](Self::buffer_addresses).
    #[must_use]
    pub fn with_buffer_addresses(self, buffer_addresses: bool) -> Self {
        Self { buffer_addresses, ..self }
    }

    /// Sets [`wide_index`](Self::wide_index).
    #[must_use]
    pub fn with_wide_index(self, wide_index: bool) -> Self {
        Self { wide_index, ..self }
    }

    /// Sets [`may_overlap`](Self::may_overlap).
    #[must_use]
    pub fn with_overlap(self, may_overlap: bool) -> Self {
        Self { may_overlap, ..self }
    }
}
