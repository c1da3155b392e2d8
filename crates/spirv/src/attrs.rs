//! The dialect's attributes that describe a module, a target or a kernel's interface.
//!
//! Each view is an [`AttrValue`]: `module.attr_as::<Vce>(op, name)` reads it, and `module.set_attr` writes it.

use spvlower_ir::def::{AttrClass, AttrDef, AttrValue};
use spvlower_ir::{Attr, AttrKind, Module, Params};

use crate::grammar::Kind;
use crate::syntax::attrs as syntax;
use crate::{Capability, Case, StorageClass, Version};

/// How a field of a record is written.
#[derive(Clone, Copy)]
pub(crate) enum Field {
    /// `7`, held as an `i32`.
    Int,
    /// `[1, 2]`, held as an array of `i32`.
    Ints,
    /// `<Import>`
    Case(Kind),
    /// `Uncached`, held as a string.
    Keyword(Kind),
    Any,
}

/// Declares attributes of the form `<name = value, ...>`. The parameter for an absent field is `unit`.
macro_rules! records {
    ($($def:ident $name:literal { $($field:ident: $kind:expr),* })*) => {
        $(pub(crate) static $def: AttrDef = {
            use Field::*;
            const FIELDS: &[(&str, Field)] = &[$((stringify!($field), $kind)),*];
            AttrDef {
                name: $name,
                parse: |parser| syntax::parse_record(parser, &$def, FIELDS),
                print: |attr, printer| syntax::print_record(attr, printer, &$def, FIELDS),
            }
        };)*

        pub(crate) static ALL: &[&AttrDef] = &[&VCE, &TARGET_ENV, &INTERFACE_VAR_ABI, $(&$def),*];
    };
}

records! {
    ENTRY_POINT_ABI "spirv.entry_point_abi" { workgroup_size: Ints, subgroup_size: Int, target_width: Int }
    RESOURCE_LIMITS "spirv.resource_limits" {
        max_compute_shared_memory_size: Int, max_compute_workgroup_invocations: Int, max_compute_workgroup_size: Ints,
        subgroup_size: Int, min_subgroup_size: Int, max_subgroup_size: Int,
        cooperative_matrix_properties_khr: Any, cooperative_matrix_properties_nv: Any
    }
    MATRIX_PROPERTIES_KHR "spirv.coop_matrix_props_khr" {
        m_size: Int, n_size: Int, k_size: Int, a_type: Any, b_type: Any, c_type: Any, result_type: Any,
        acc_sat: Any, scope: Case(Kind::Scope)
    }
    MATRIX_PROPERTIES_NV "spirv.coop_matrix_props_nv" {
        m_size: Int, n_size: Int, k_size: Int, a_type: Any, b_type: Any, c_type: Any, result_type: Any,
        scope: Case(Kind::Scope)
    }
    LINKAGE "spirv.linkage_attributes" { linkage_name: Any, linkage_type: Case(Kind::LinkageType) }
    CACHE_CONTROL_LOAD "spirv.cache_control_load_intel" {
        cache_level: Int, load_cache_control: Keyword(Kind::LoadCacheControl)
    }
    CACHE_CONTROL_STORE "spirv.cache_control_store_intel" {
        cache_level: Int, store_cache_control: Keyword(Kind::StoreCacheControl)
    }
}

pub(crate) static VCE: AttrDef =
    AttrDef { name: "spirv.vce", parse: syntax::parse_vce, print: syntax::print_vce };

/// Its parameters: a [`Vce`], the API's name, the device as text, and the resource limits.
pub(crate) static TARGET_ENV: AttrDef =
    AttrDef { name: "spirv.target_env", parse: syntax::parse_target_env, print: syntax::print_target_env };

pub(crate) static INTERFACE_VAR_ABI: AttrDef = AttrDef {
    name: "spirv.interface_var_abi",
    parse: syntax::parse_variable_abi,
    print: syntax::print_variable_abi,
};

pub(crate) fn optional(m: &mut Module, value: Option<impl AttrValue>) -> Attr {
    match value {
        Some(value) => value.into_attr(m),
        None => m.intern_attr(AttrKind::Unit),
    }
}

/// `[1 : i32, 2 : i32]`
pub(crate) fn words_attr(m: &mut Module, words: &[u32]) -> Params {
    words.iter().map(|&word| m.to_attr(word)).collect()
}

/// Up to three sizes, of which the missing ones are 1.
pub(crate) fn three_sizes(m: &Module, attr: Attr) -> Option<[u32; 3]> {
    let sizes = m.as_array(attr)?;
    Some([0, 1, 2].map(|at| sizes.get(at).and_then(|&size| m.read_attr(size)).unwrap_or(1)))
}

/// `#spirv.vce<v1.3, [Shader], [SPV_KHR_8bit_storage]>`: a version, capabilities and extensions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vce {
    /// The version.
    pub version: Version,
    /// The capabilities.
    pub capabilities: Vec<Capability>,
    /// The names of the extensions.
    pub extensions: Vec<String>,
}

impl AttrValue for Vce {
    const CLASS: AttrClass = AttrClass::Dialect(&VCE);

    fn from_attr(m: &Module, attr: Attr) -> Option<Self> {
        let &[version, capabilities, extensions] = m.attr_params(attr, &VCE)? else { return None };
        let capability = |&attr| Capability::from_u32(m.read_attr(attr)?);
        Some(Vce {
            version: Version::from_minor(m.as_int(version)? as u8)?,
            capabilities: m.as_array(capabilities)?.iter().filter_map(capability).collect(),
            extensions: m
                .as_array(extensions)?
                .iter()
                .filter_map(|&name| m.as_str(name))
                .map(String::from)
                .collect(),
        })
    }

    fn into_attr(self, m: &mut Module) -> Attr {
        let capabilities: Params = self.capabilities.iter().map(|&each| m.to_attr(each as u32)).collect();
        let extensions: Params = self.extensions.iter().map(|name| m.string_attr(name)).collect();
        let parameters =
            [m.to_attr(u32::from(self.version.minor())), m.to_attr(capabilities), m.to_attr(extensions)];
        m.dialect_attr(&VCE, &parameters)
    }
}

/// `#spirv.entry_point_abi<workgroup_size = [64, 1, 1]>`, which makes a function a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EntryPointAbi {
    /// The size of a workgroup.
    pub workgroup_size: Option<[u32; 3]>,
    /// The size of a subgroup that the kernel needs.
    pub subgroup_size: Option<u32>,
    /// The width of floats whose signed zeros, infinities and NaNs the kernel needs kept.
    pub target_width: Option<u32>,
}

impl EntryPointAbi {
    /// The name that a function holds it under.
    pub const NAME: &str = "spirv.entry_point_abi";
}

impl AttrValue for EntryPointAbi {
    const CLASS: AttrClass = AttrClass::Dialect(&ENTRY_POINT_ABI);

    fn from_attr(m: &Module, attr: Attr) -> Option<Self> {
        let &[workgroup, subgroup, width] = m.attr_params(attr, &ENTRY_POINT_ABI)? else { return None };
        let workgroup_size = three_sizes(m, workgroup);
        Some(EntryPointAbi {
            workgroup_size,
            subgroup_size: m.read_attr(subgroup),
            target_width: m.read_attr(width),
        })
    }

    fn into_attr(self, m: &mut Module) -> Attr {
        let workgroup = self.workgroup_size.map(|sizes| words_attr(m, &sizes));
        let parameters =
            [optional(m, workgroup), optional(m, self.subgroup_size), optional(m, self.target_width)];
        m.dialect_attr(&ENTRY_POINT_ABI, &parameters)
    }
}

/// `#spirv.interface_var_abi<(0, 1), StorageBuffer>`: where an argument of a kernel is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InterfaceVarAbi {
    /// The descriptor set.
    pub set: u32,
    /// The binding in that set.
    pub binding: u32,
    /// For an argument that is no pointer, the storage class of the buffer that holds it.
    pub class: Option<StorageClass>,
}

impl InterfaceVarAbi {
    /// Puts the argument at `index` of `kernel` at this set and binding.
    pub fn bind(m: &mut Module, kernel: impl Into<spvlower_ir::Op>, index: usize, set: u32, binding: u32) {
        m.set_argument_attr(kernel.into(), index, Self::NAME, Self { set, binding, class: None });
    }

    /// The name that an argument holds it under.
    pub const NAME: &str = "spirv.interface_var_abi";
}

impl AttrValue for InterfaceVarAbi {
    const CLASS: AttrClass = AttrClass::Dialect(&INTERFACE_VAR_ABI);

    fn from_attr(m: &Module, attr: Attr) -> Option<Self> {
        let &[set, binding, class] = m.attr_params(attr, &INTERFACE_VAR_ABI)? else { return None };
        let class = m.read_attr(class).map(|Case(class)| class);
        Some(InterfaceVarAbi { set: m.read_attr(set)?, binding: m.read_attr(binding)?, class })
    }

    fn into_attr(self, m: &mut Module) -> Attr {
        let parameters = [m.to_attr(self.set), m.to_attr(self.binding), optional(m, self.class.map(Case))];
        m.dialect_attr(&INTERFACE_VAR_ABI, &parameters)
    }
}
