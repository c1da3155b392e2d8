//! The pass `map-memref-spirv-storage-class`: every memref type gets a storage class as its memory space.

use std::str::FromStr;

use rustc_hash::FxHashMap;
use spvlower_ir::{Attr, AttrKind, Attrs, Module, Op, Result, Traits, Type, TypeKind, Values};
use spvlower_rewrite::{Pass, PassInfo};
use spvlower_spirv::{Case, ClientApi, Target};

use crate::profile::{Consumer, storage_class, unknown_space};

/// The pass `map-memref-spirv-storage-class`. The conversions read every spelling of a memory space, so they do not
/// need it.
#[derive(Clone, Copy, Debug, Default)]
pub struct MapMemorySpaces {
    api: ClientApi,
}

impl MapMemorySpaces {
    /// How pipelines name it.
    pub const INFO: PassInfo = PassInfo::new(
        "map-memref-spirv-storage-class",
        "Replace the memory spaces of memrefs by SPIR-V storage classes",
        |options| {
            Ok(Box::new(Self::new(options.get("client-api")?.map_or(ClientApi::Vulkan, |Api(api)| api))))
        },
    )
    .with_options(&[(
        "client-api",
        "Whose numbering to use where there is no target: vulkan (the default) or opencl",
    )]);

    /// Reads numbers as `api` does, unless the op that it runs on has a target.
    pub fn new(api: ClientApi) -> Self {
        Self { api }
    }
}

struct Api(ClientApi);

impl FromStr for Api {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "vulkan" => Ok(Self(ClientApi::Vulkan)),
            "opencl" => Ok(Self(ClientApi::OpenCl)),
            _ => Err("expected `vulkan` or `opencl`"),
        }
    }
}

impl Pass for MapMemorySpaces {
    fn name(&self) -> &str {
        Self::INFO.name
    }

    fn run(&self, m: &mut Module, root: Op) -> Result<()> {
        let consumer = Target::of(m, root).map_or(Consumer::of_api(self.api), |target| Consumer::of(&target));
        let mut mapper = Mapper { m, consumer, types: FxHashMap::default(), attrs: FxHashMap::default() };
        let mut next = Some(root);
        while let Some(op) = next {
            mapper.op(op).map_err(|why| mapper.m.error(op, format_args!("cannot be mapped: {why}")))?;
            next = mapper.m.walk_step(op, root);
        }
        Ok(())
    }
}

/// Remembers its answers, since aliases let a short text name one type very many times.
struct Mapper<'m> {
    m: &'m mut Module,
    consumer: &'static Consumer,
    types: FxHashMap<Type, Type>,
    attrs: FxHashMap<Attr, Attr>,
}

impl Mapper<'_> {
    fn op(&mut self, op: Op) -> Result<(), String> {
        let m = &*self.m;
        let blocks = m.regions(op).iter().flat_map(|&region| m.blocks(region));
        let values: Values = blocks.flat_map(|block| m.args(block)).copied().chain(m.results(op)).collect();
        for value in values {
            let ty = self.ty(self.m.type_of(value))?;
            self.m.set_type(value, ty);
        }
        if !self.m.has(op, Traits::CONSTANT) {
            let attrs = self.entries(self.m.attrs_of(op))?;
            self.m.set_attrs(op, attrs);
        }
        Ok(())
    }

    fn ty(&mut self, ty: Type) -> Result<Type, String> {
        if let Some(&known) = self.types.get(&ty) {
            return Ok(known);
        }
        let mut kind = self.m.type_kind(ty).clone();
        let parts: Vec<&mut Type> = match &mut kind {
            TypeKind::MemRef { element, space, .. } | TypeKind::UnrankedMemRef { element, space } => {
                let class = storage_class(self.m, *space, self.consumer);
                let class = class.ok_or_else(|| unknown_space(self.m, *space))?;
                *space = Some(self.m.to_attr(Case(class)));
                vec![element]
            }
            TypeKind::Function { inputs, results } => inputs.iter_mut().chain(results).collect(),
            TypeKind::Tuple(parts) => parts.iter_mut().collect(),
            _ => Vec::new(),
        };
        for part in parts {
            *part = self.ty(*part)?;
        }
        let mapped = self.m.intern_type(kind);
        self.types.insert(ty, mapped);
        Ok(mapped)
    }

    fn attr(&mut self, attr: Attr) -> Result<Attr, String> {
        if let Some(&known) = self.attrs.get(&attr) {
            return Ok(known);
        }
        let kind = match self.m.attr_kind(attr) {
            &AttrKind::Type(ty) => AttrKind::Type(self.ty(ty)?),
            &AttrKind::Dictionary(entries) => AttrKind::Dictionary(self.entries(entries)?),
            AttrKind::Array(items) => AttrKind::Array(
                items.clone().into_iter().map(|item| self.attr(item)).collect::<Result<_, _>>()?,
            ),
            _ => return Ok(attr),
        };
        let mapped = self.m.intern_attr(kind);
        self.attrs.insert(attr, mapped);
        Ok(mapped)
    }

    fn entries(&mut self, attrs: Attrs) -> Result<Attrs, String> {
        let mut entries = self.m.entries(attrs).to_vec();
        for entry in &mut entries {
            entry.value = self.attr(entry.value)?;
        }
        Ok(self.m.intern_attrs(&mut entries))
    }
}
