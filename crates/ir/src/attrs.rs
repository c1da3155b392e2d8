//! Attributes, and the sets of them that ops carry.
//!
//! Numbers are compared by their bits, so interning keeps signed zeros and NaN payloads apart.

use smallvec::SmallVec;

use crate::def::{AttrDef, AttrValue, EnumDef};
use crate::*;

/// The parameters of a dialect's type or attribute, or any short list of attributes.
pub type Params = SmallVec<[Attr; 4]>;

/// What an [`Attr`] is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are the parts of the syntax shown on each variant")]
pub enum AttrKind {
    /// `unit`
    Unit,
    /// `7 : i32`. The number is sign-extended unless its type is unsigned, so `true` is -1.
    Int(Type, i64),
    /// `1.5 : f32`, as its bits.
    Float(Type, u64),
    /// `"text"`
    String(Name),
    /// A string that is not UTF-8.
    Bytes(Box<[u8]>),
    /// A type.
    Type(Type),
    /// `[a, b]`
    Array(Params),
    /// `{name = a}`
    Dictionary(Attrs),
    /// `@outer::@inner`
    Symbol(Name, SmallVec<[Name; 2]>),
    /// `dense<[1, 2]> : vector<2xi32>`, each element held as in [`Int`](Self::Int) or [`Float`](Self::Float).
    /// A complex element takes two entries. A splat holds one element.
    Dense(Type, SmallVec<[u64; 4]>),
    /// `array<i64: 1, 2>`. Floats are held as their bits.
    DenseArray(Type, Ints),
    /// `affine_map<(d0) -> (d0)>`
    AffineMap(Box<AffineMap>),
    /// `affine_set<(d0) : (d0 >= 0)>`: each result is zero where its flag is set, and else not negative.
    AffineSet(Box<AffineMap>, Box<[bool]>),
    /// `strided<[4, 1], offset: 2>`
    Strided { strides: Ints, offset: i64 },
    /// `loc(...)`
    Loc(LocKind),
    /// `#dialect.name<case>`
    Enum(&'static EnumDef, u32),
    /// `#dialect.name<...>`
    Dialect(&'static AttrDef, Params),
    /// An attribute of an unregistered dialect, as its text.
    Opaque(Name),
    /// A constant of this type whose elements are still text, for [`Module::decode`] to read: weights that
    /// [`defer_constants`](text::ParseOptions::defer_constants) passed over, or a kind that only
    /// [`tolerant`](text::ParseOptions::tolerant) accepts, such as `sparse<...>` or `#other.name<...> : i32`.
    Undecoded(Type, Undecoded),
}

/// An entry of an [`Attrs`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NamedAttr {
    /// The key.
    pub name: Name,
    /// The attribute.
    pub value: Attr,
}

impl Attrs {
    /// The set with nothing in it, in every module.
    pub const EMPTY: Self = Self::at(0);
}

/// The low `width` bits of `value`, read as a signed number.
#[inline]
pub fn sign_extend(value: i64, width: u32) -> i64 {
    let unused = 64u32.saturating_sub(width);
    value.checked_shl(unused).map_or(0, |shifted| shifted >> unused)
}

/// The low `width` bits of `value`, read as an unsigned number.
#[inline]
pub fn zero_extend(value: i64, width: u32) -> u64 {
    value as u64 & u64::MAX.checked_shr(64u32.saturating_sub(width)).unwrap_or(0)
}

/// Making attributes.
impl Module {
    /// The id of an attribute. Numbers are better made by [`int_attr`](Self::int_attr) and its neighbours,
    /// which normalise them.
    #[inline]
    pub fn intern_attr(&mut self, kind: AttrKind) -> Attr {
        self.attrs.intern(kind)
    }

    /// The attribute that holds a Rust value.
    pub fn to_attr(&mut self, value: impl AttrValue) -> Attr {
        value.into_attr(self)
    }

    /// An integer, wrapped to the width of `ty`.
    #[inline]
    pub fn int_attr(&mut self, ty: Type, value: i64) -> Attr {
        self.intern_attr(AttrKind::Int(ty, self.wrap(ty, value)))
    }

    pub(crate) fn wrap(&self, ty: Type, value: i64) -> i64 {
        match *self.type_kind(ty) {
            TypeKind::Int { width, signedness: Signedness::Unsigned } => zero_extend(value, width) as i64,
            TypeKind::Int { width, .. } => sign_extend(value, width),
            _ => value,
        }
    }

    /// A float, rounded to `ty`.
    pub fn float_attr(&mut self, ty: Type, value: f64) -> Attr {
        let bits = self.float_kind(ty).unwrap_or(FloatKind::F64).encode(value);
        self.intern_attr(AttrKind::Float(ty, bits))
    }

    /// A string.
    pub fn string_attr(&mut self, text: &str) -> Attr {
        let name = self.name(text);
        self.intern_attr(AttrKind::String(name))
    }

    /// A list of attributes.
    pub fn array_attr(&mut self, elements: &[Attr]) -> Attr {
        self.intern_attr(AttrKind::Array(elements.into()))
    }

    /// A dialect's attribute.
    pub fn dialect_attr(&mut self, def: &'static AttrDef, params: &[Attr]) -> Attr {
        self.intern_attr(AttrKind::Dialect(def, params.into()))
    }

    /// A constant of type `ty` from the bits of its elements: all of them, or one for a splat.
    /// A scalar type gives a scalar attribute.
    pub fn elements_attr(&mut self, ty: Type, bits: &[u64]) -> Attr {
        let first = bits.first().copied().unwrap_or(0);
        let element = match self.type_kind(ty) {
            TypeKind::Int { .. } | TypeKind::Index => return self.int_attr(ty, first as i64),
            TypeKind::Float(_) => return self.intern_attr(AttrKind::Float(ty, first)),
            _ => self.dense_layout(ty).map(|layout| layout.1).or(self.element_type(ty)).unwrap_or(Type::I64),
        };
        let (scalar, parts) = self.element_type(element).map_or((element, 1), |part| (part, 2));
        let mut data: SmallVec<_> = bits.iter().map(|&each| self.wrap(scalar, each as i64) as u64).collect();
        if data.chunks(parts).all(|each| Some(each) == data.get(..parts)) {
            data.truncate(parts);
        }
        self.intern_attr(AttrKind::Dense(ty, data))
    }

    /// The set of `entries`, which it sorts. Of two with one name, the later counts.
    #[inline]
    pub fn intern_attrs(&mut self, entries: &mut [NamedAttr]) -> Attrs {
        match entries {
            [] => Attrs::EMPTY,
            [_] => self.attr_sets.intern_ref(&*entries),
            _ => self.intern_several_attrs(entries),
        }
    }

    fn intern_several_attrs(&mut self, entries: &mut [NamedAttr]) -> Attrs {
        let order = |a: &NamedAttr, b: &NamedAttr| self.str(a.name).cmp(self.str(b.name));
        if entries.is_sorted_by(|a, b| order(a, b).is_lt()) {
            return self.attr_sets.intern_ref(&*entries);
        }
        entries.sort_by(order);
        let same_name = |a: &NamedAttr, b: &NamedAttr| a.name == b.name;
        let unique: SmallVec<[NamedAttr; 4]> =
            entries.chunk_by(same_name).filter_map(|run| run.last().copied()).collect();
        self.attr_sets.intern_ref(&unique[..])
    }

    /// `attrs` with `name` set to `value`.
    pub fn with_attr(&mut self, attrs: Attrs, name: &str, value: impl AttrValue) -> Attrs {
        let entry = NamedAttr { name: self.name(name), value: value.into_attr(self) };
        let mut entries = SmallVec::<[NamedAttr; 8]>::from_slice(self.entries(attrs));
        match entries.binary_search_by(|own| self.str(own.name).cmp(name)) {
            Ok(position) => entries[position] = entry,
            Err(position) => entries.insert(position, entry),
        }
        self.attr_sets.intern_ref(&entries[..])
    }

    /// `attrs` without `name`.
    pub fn without_attr(&mut self, attrs: Attrs, name: &str) -> Attrs {
        let others = self.entries(attrs).iter().filter(|entry| self.str(entry.name) != name);
        self.attr_sets.intern_ref(&others.copied().collect::<SmallVec<[NamedAttr; 8]>>()[..])
    }
}

/// Inspecting attributes.
impl Module {
    /// What `attr` is.
    #[inline]
    pub fn attr_kind(&self, attr: Attr) -> &AttrKind {
        static FOREIGN: AttrKind = AttrKind::Unit;
        self.attrs.get(attr).unwrap_or(&FOREIGN)
    }

    /// The Rust value that `attr` holds, if it holds a `T`.
    #[inline]
    pub fn read_attr<T: AttrValue>(&self, attr: Attr) -> Option<T> {
        T::from_attr(self, attr)
    }

    /// The type of a number or of a constant, decoded or not.
    #[inline]
    pub fn attr_type(&self, attr: Attr) -> Option<Type> {
        match *self.attr_kind(attr) {
            AttrKind::Int(ty, _)
            | AttrKind::Float(ty, _)
            | AttrKind::Dense(ty, _)
            | AttrKind::Undecoded(ty, _) => Some(ty),
            _ => None,
        }
    }

    /// The number in an integer attribute of any type.
    #[inline]
    pub fn as_int(&self, attr: Attr) -> Option<i64> {
        match *self.attr_kind(attr) {
            AttrKind::Int(_, value) => Some(value),
            _ => None,
        }
    }

    /// The bits of each element of a number or a dense constant; one for a scalar or a splat. A constant that is
    /// not [decoded](Self::decode) has none to give.
    #[inline]
    pub fn as_elements(&self, attr: Attr) -> Option<SmallVec<[u64; 4]>> {
        match self.attr_kind(attr) {
            AttrKind::Int(_, value) => Some(SmallVec::from_slice(&[*value as u64])),
            AttrKind::Float(_, bits) => Some(SmallVec::from_slice(&[*bits])),
            AttrKind::Dense(_, data) => Some(SmallVec::from_slice(data)),
            _ => None,
        }
    }

    /// The text of a string attribute.
    pub fn as_str(&self, attr: Attr) -> Option<&str> {
        self.read_attr(attr).map(|name| self.str(name))
    }

    /// The elements of an array attribute.
    pub fn as_array(&self, attr: Attr) -> Option<&[Attr]> {
        match self.attr_kind(attr) {
            AttrKind::Array(elements) => Some(elements),
            _ => None,
        }
    }

    /// The map in an affine map attribute.
    pub fn as_affine_map(&self, attr: Attr) -> Option<&AffineMap> {
        match self.attr_kind(attr) {
            AttrKind::AffineMap(map) => Some(map),
            _ => None,
        }
    }

    /// The parameters of `attr`, if it is the dialect attribute `def`.
    pub fn attr_params(&self, attr: Attr, def: &AttrDef) -> Option<&[Attr]> {
        match self.attr_kind(attr) {
            AttrKind::Dialect(found, params) if *found == def => Some(params),
            _ => None,
        }
    }

    /// The entries of a set, sorted by name.
    #[inline]
    pub fn entries(&self, attrs: Attrs) -> &[NamedAttr] {
        &self.attr_sets[attrs]
    }

    /// The attribute called `name` in a set.
    #[inline]
    pub fn lookup(&self, attrs: Attrs, name: &str) -> Option<Attr> {
        self.entries(attrs).iter().find(|entry| self.str(entry.name) == name).map(|entry| entry.value)
    }
}

/// The attributes of ops.
impl Module {
    /// All the attributes of `op`, declared or not.
    #[inline]
    pub fn attrs_of(&self, op: Op) -> Attrs {
        self.ops[op].attrs
    }

    /// The attribute of `op` called `name`.
    #[inline]
    pub fn attr(&self, op: Op, name: &str) -> Option<Attr> {
        self.lookup(self.attrs_of(op), name)
    }

    /// The attribute of `op` called `name`, if it holds a `T`.
    #[inline]
    pub fn attr_as<T: AttrValue>(&self, op: Op, name: &str) -> Option<T> {
        self.read_attr(self.attr(op, name)?)
    }

    /// The dictionary at `index` in the attribute of `op` called `array`, such as a function's `arg_attrs`.
    pub fn item_attrs(&self, op: Op, array: &str, index: usize) -> Attrs {
        let item = self.attr(op, array).and_then(|array| self.as_array(array)?.get(index).copied());
        item.and_then(|item| self.read_attr(item)).unwrap_or(Attrs::EMPTY)
    }

    /// Sets one attribute of the argument at `index` of a function. The verifier finds an index past the last.
    pub fn set_argument_attr(&mut self, function: Op, index: usize, name: &str, value: impl AttrValue) {
        use crate::text::signature::{ARG_ATTRS, TYPE};
        let count = self
            .attr_as(function, TYPE)
            .and_then(|ty| self.signature(ty))
            .map_or(0, |(inputs, _)| inputs.len());
        let mut all: Vec<Attrs> = (0..count.max(index.min(count) + 1))
            .map(|each| self.item_attrs(function, ARG_ATTRS, each))
            .collect();
        let own = &mut all[index.min(count)];
        *own = self.with_attr(*own, name, value);
        let all: Params = all.into_iter().map(|attrs| self.to_attr(attrs)).collect();
        self.set_attr(function, ARG_ATTRS, all);
    }

    /// Replaces all the attributes of `op`.
    #[inline]
    pub fn set_attrs(&mut self, op: Op, attrs: Attrs) {
        self.ops[op].attrs = attrs;
    }

    /// Sets one attribute of `op`.
    pub fn set_attr(&mut self, op: Op, name: &str, value: impl AttrValue) {
        self.ops[op].attrs = self.with_attr(self.attrs_of(op), name, value);
    }

    /// Removes one attribute of `op`.
    pub fn remove_attr(&mut self, op: Op, name: &str) {
        self.ops[op].attrs = self.without_attr(self.attrs_of(op), name);
    }
}
