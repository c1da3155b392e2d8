//! The types of numbers, and how a source vector is split into them.

use spvlower_ir::FloatKind;

/// What one lane of a number is, as the source sees it. The target need not have it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Element {
    /// An integer of 1 to 64 bits.
    Int(u32),
    /// A float.
    Float(FloatKind),
}

impl Element {
    /// `i1`, which comparisons give.
    pub const BOOL: Self = Self::Int(1);
    /// `i32`
    pub const I32: Self = Self::Int(32);
    /// `i64`
    pub const I64: Self = Self::Int(64);
    /// `f32`
    pub const F32: Self = Self::Float(FloatKind::F32);
    /// `f64`
    pub const F64: Self = Self::Float(FloatKind::F64);

    /// Its size in bits.
    #[inline]
    pub fn width(self) -> u32 {
        match self {
            Self::Int(width) => width,
            Self::Float(kind) => kind.width(),
        }
    }

    /// Its kind, if it is a float.
    #[inline]
    pub fn float_kind(self) -> Option<FloatKind> {
        match self {
            Self::Int(_) => None,
            Self::Float(kind) => Some(kind),
        }
    }
}

/// The type of a [`Num`](crate::Num): one to four lanes of an [`Element`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct NumType {
    /// The width of an integer, or else [`FLOAT`] plus the number of a kind of float.
    element: u8,
    lanes: u8,
}

const FLOAT: u8 = 1 << 7;

impl NumType {
    /// The most lanes that every target has in a vector.
    pub const MAX_LANES: usize = 4;

    /// `lanes` of `element`. Numbers outside their limits are clamped.
    #[inline]
    pub fn new(element: Element, lanes: usize) -> Self {
        let element = match element {
            Element::Int(width) => width.clamp(1, 64) as u8,
            Element::Float(kind) => FLOAT + kind as u8,
        };
        Self { element, lanes: lanes.clamp(1, Self::MAX_LANES) as u8 }
    }

    #[inline]
    pub(crate) fn to_bits(self) -> u16 {
        u16::from_le_bytes([self.element, self.lanes])
    }

    /// The inverse of [`to_bits`](Self::to_bits).
    #[inline]
    pub(crate) fn from_bits(bits: u16) -> Self {
        let [element, lanes] = bits.to_le_bytes();
        Self { element, lanes }
    }

    /// What each lane is.
    #[inline]
    pub fn element(self) -> Element {
        FloatKind::numbered(self.element ^ FLOAT).map_or(Element::Int(self.element.into()), Element::Float)
    }

    /// The number of lanes, which is 1 for a scalar.
    #[inline]
    pub fn lanes(self) -> usize {
        self.lanes.into()
    }

    /// As many lanes of another element.
    #[inline]
    pub fn with(self, element: Element) -> Self {
        Self { lanes: self.lanes, ..Self::new(element, 1) }
    }
}

impl std::fmt::Debug for NumType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("NumType").field("element", &self.element()).field("lanes", &self.lanes).finish()
    }
}

impl From<Element> for NumType {
    #[inline]
    fn from(element: Element) -> Self {
        Self::new(element, 1)
    }
}

/// How a source value is split into numbers: each innermost row, four lanes at a time.
///
/// `vector<2x5xf32>` is 4, 1, 4 and 1 lanes. The element plays no part, so that the operands and results of an
/// elementwise op line up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chunks {
    element: Element,
    rows: u32,
    row_lanes: u32,
}

impl Chunks {
    /// The most elements that a source vector may have.
    pub const MAX_LANES: usize = spvlower_dialects::vector::MAX_ELEMENTS as usize;

    #[inline]
    pub(crate) fn new(element: Element, rows: usize, row_lanes: usize) -> Self {
        Self { element, rows: rows as u32, row_lanes: row_lanes as u32 }
    }

    /// What each lane is.
    #[inline]
    pub fn element(self) -> Element {
        self.element
    }

    /// The number of lanes in all the chunks.
    #[inline]
    pub(crate) fn lanes(self) -> usize {
        self.rows as usize * self.row_lanes as usize
    }

    /// The number of chunks in an innermost row.
    #[inline]
    pub fn per_row(self) -> usize {
        (self.row_lanes as usize).div_ceil(NumType::MAX_LANES)
    }

    /// The number of chunks.
    #[inline]
    pub fn count(self) -> usize {
        self.rows as usize * self.per_row()
    }

    /// The type of the chunk at `index`.
    #[inline]
    pub fn get(self, index: usize) -> NumType {
        let before = if index == 0 { 0 } else { index % self.per_row() * NumType::MAX_LANES };
        NumType::new(self.element, self.row_lanes as usize - before)
    }

    /// The type of each chunk.
    pub fn iter(self) -> impl ExactSizeIterator<Item = NumType> {
        (0..self.count()).map(move |index| self.get(index))
    }

    /// The chunk that holds the element at a row-major position, and its lane there.
    pub fn locate(self, position: usize) -> (usize, usize) {
        let (row, column) = (position / self.row_lanes as usize, position % self.row_lanes as usize);
        (row * self.per_row() + column / NumType::MAX_LANES, column % NumType::MAX_LANES)
    }
}

/// The bits that a scalar takes in memory.
#[inline]
pub(crate) fn stored_bits(element: Element) -> u32 {
    match element.width() {
        width @ (2 | 4) => width,
        width => width.next_power_of_two().max(8),
    }
}
