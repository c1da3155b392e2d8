//! Who reads the binary, and what each reader takes. A new consumer is one more row here.

use spvlower_spirv::{Capability, ClientApi, Target, names};

/// Where extended instructions come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InstructionSet {
    /// GLSL.std.450, whose functions are few and loosely bounded.
    Glsl,
    /// OpenCL.std, which has nearly every function, as accurately as the precise tier asks.
    OpenCl,
}

/// How the host hands a kernel its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Passing {
    /// In buffers that are bound to descriptors.
    Descriptors,
    /// As parameters of the entry point.
    Parameters,
}

/// What does not depend on a device's capabilities, but on the API that runs the binary.
#[derive(Debug)]
pub(crate) struct Consumer {
    pub instructions: InstructionSet,
    pub passing: Passing,
    /// The bits of `index`, unless others are asked for.
    pub index_width: u32,
    /// Whether a pointer is an address. If not, every buffer is an array with one element type.
    pub has_physical_addressing: bool,
    /// Whether control flow must be selections and loops, and not any graph of branches.
    pub needs_structured_control_flow: bool,
    /// Whether `OpSRem` takes negative operands, `OpBitCount` any width, and group instructions 64 bits.
    pub has_full_integers: bool,
    /// Whether it has `OpBitFieldSExtract` and `OpBitFieldUExtract`.
    pub has_bit_fields: bool,
    /// Whether floats are IEEE 754's without being asked: conversions round as they are told, NaN and infinity are
    /// kept, and only a product may be contracted into a sum.
    pub has_ieee_floats: bool,
    /// Whether a conversion of a float that its integer cannot hold is undefined behaviour, and not just any value.
    pub traps_on_conversion: bool,
    /// Whether it has push constants.
    pub has_push_constants: bool,
    /// Whether two variables may show one buffer, each as another type.
    pub has_aliased_bindings: bool,
    /// Whether a store to one lane of a vector in memory is sure to leave the others alone.
    pub has_lane_stores: bool,
    /// Whether it has `OpUMulExtended` and its signed twin, or instructions for the high half of a product.
    pub has_wide_products: bool,
    /// Whether `OpBitcast` may change the number of lanes.
    pub has_reshaping_bitcasts: bool,
    /// Whether naga reads the binary, which takes only a part of SPIR-V.
    pub is_naga: bool,
}

const VULKAN: Consumer = Consumer {
    instructions: InstructionSet::Glsl,
    passing: Passing::Descriptors,
    index_width: 32,
    has_physical_addressing: false,
    needs_structured_control_flow: true,
    has_full_integers: false,
    has_bit_fields: true,
    has_ieee_floats: false,
    traps_on_conversion: false,
    has_push_constants: true,
    has_aliased_bindings: true,
    has_lane_stores: true,
    has_wide_products: true,
    has_reshaping_bitcasts: true,
    is_naga: false,
};

const WGPU: Consumer = Consumer {
    has_push_constants: false,
    has_aliased_bindings: false,
    has_lane_stores: false,
    has_wide_products: false,
    has_reshaping_bitcasts: false,
    is_naga: true,
    ..VULKAN
};

const OPENCL: Consumer = Consumer {
    instructions: InstructionSet::OpenCl,
    passing: Passing::Parameters,
    index_width: 64,
    has_physical_addressing: true,
    needs_structured_control_flow: false,
    has_full_integers: true,
    has_bit_fields: false,
    has_ieee_floats: true,
    traps_on_conversion: true,
    has_push_constants: false,
    has_aliased_bindings: false,
    has_lane_stores: false,
    has_wide_products: true,
    has_reshaping_bitcasts: true,
    is_naga: false,
};

impl Consumer {
    pub fn of(target: &Target) -> &'static Self {
        match target.api() {
            _ if target.is_kernel() => &OPENCL,
            ClientApi::WebGpu => &WGPU,
            _ => &VULKAN,
        }
    }

    /// The part of `target` that its consumer can read. For naga that is SPIR-V 1.3 and what wgpu has features for.
    pub fn usable(target: Target) -> Target {
        if !Self::of(&target).is_naga {
            return target;
        }
        let mut usable = Target::wgpu();
        usable.limits_mut().clone_from(target.limits());
        let offered = names::WGPU.iter().flat_map(|(_, capabilities)| *capabilities);
        // wgpu has 16-bit storage only for f16.
        let is_usable = |&capability: &Capability| {
            target.has(capability)
                && (capability != Capability::StorageBuffer16BitAccess || target.has(Capability::Float16))
        };
        offered.copied().filter(is_usable).fold(usable, Target::with_capability)
    }

    /// The one for `api`, where there is no target.
    pub fn of_api(api: ClientApi) -> &'static Self {
        if api == ClientApi::OpenCl { &OPENCL } else { &VULKAN }
    }

    /// Whether extended instructions are OpenCL.std's.
    #[inline]
    pub fn has_opencl_std(&self) -> bool {
        self.instructions == InstructionSet::OpenCl
    }
}
