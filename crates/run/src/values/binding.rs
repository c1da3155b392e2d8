//! Matches arguments with the entry's parameters, and puts them in memory.

use std::rc::Rc;

use spvlower::dialects::eval::NumberType;
use spvlower::ir::{DYNAMIC, Ints, zero_extend};

use super::npy::carrier;
use super::{Argument, Array, Number, Pattern, number};
use crate::reference::fault::Fault;
use crate::reference::memory::{Lifetime, Memory, no_room, read_bits};
use crate::reference::types::{Kind, Layout, MemRefType, Numbers, Scalar};
use crate::reference::view::View;

/// An argument that is ready for a run.
pub(crate) enum Bound {
    Numbers(Vec<u64>),
    MemRef(View),
}

impl Bound {
    pub fn slots(&self) -> Vec<u64> {
        match self {
            Self::Numbers(slots) => slots.clone(),
            Self::MemRef(view) => view.to_slots().collect(),
        }
    }
}

/// Binds the arguments of one run.
pub(crate) struct Binder<'a> {
    pub memory: &'a mut Memory,
    pub seed: u64,
    /// Whether the entry is a host function, where `index` has 64 bits.
    pub is_host: bool,
}

/// The dynamic values that are given for one memref.
#[derive(Clone, Default)]
pub(crate) struct Dynamic {
    sizes: Ints,
    symbols: Ints,
}

impl Binder<'_> {
    /// Shares `values` out in the kernel interface's order: to every memref, or to those whose arguments have no shape.
    pub fn share_out(
        kinds: &[Kind],
        arguments: &[Argument],
        mut values: &[i64],
    ) -> Result<Vec<Option<Dynamic>>, String> {
        let open = |numbers: &[i64]| numbers.iter().filter(|&&number| number == DYNAMIC).count();
        let counts = |kind: &Kind| match kind {
            Kind::MemRef(ty) if ty.is_ranked => match &ty.layout {
                Layout::Strided { offset, strides } => [open(&ty.shape), open(&[*offset]) + open(strides)],
                _ => [open(&ty.shape), 0],
            },
            _ => [0, 0],
        };
        let is_shapeless =
            |argument: &Argument| matches!(argument, Argument::Bytes(_) | Argument::Generated(_, None));
        let all: Vec<[usize; 2]> = kinds.iter().map(counts).collect();
        let needed: Vec<_> = all
            .iter()
            .zip(arguments)
            .map(|(&own, argument)| if is_shapeless(argument) { own } else { [0, 0] })
            .collect();
        let total = |counts: &[[usize; 2]]| counts.iter().flatten().sum::<usize>();
        let takers = match values.len() {
            0 => return Ok(vec![None; kinds.len()]),
            given if given == total(&all) => all,
            given if given == total(&needed) => needed,
            given => {
                return Err(format!(
                    "has {} dynamic sizes, offsets and strides, but {given} are given",
                    total(&all)
                ));
            }
        };
        let mut take = |count: usize| Ints::from_slice(values.split_off(..count).unwrap_or_default());
        let sizes: Vec<Ints> = takers.iter().map(|counts| take(counts[0])).collect();
        let own = |(sizes, counts): (Ints, &[usize; 2])| {
            (*counts != [0, 0]).then(|| Dynamic { sizes, symbols: take(counts[1]) })
        };
        Ok(sizes.into_iter().zip(&takers).map(own).collect())
    }

    /// Binds the argument at `position`. A refusal says what is wrong with it.
    pub fn bind(
        &mut self,
        position: usize,
        kind: &Kind,
        argument: &Argument,
        dynamic: Option<Dynamic>,
    ) -> Result<Bound, Fault> {
        match kind {
            Kind::Numbers(ty) => self.numbers(position, ty, argument).map(Bound::Numbers),
            Kind::MemRef(ty) => self.memref(position, ty, argument, dynamic).map(Bound::MemRef),
            Kind::Function | Kind::Token => Err(Fault::new("nothing can be passed for it")),
        }
    }

    fn numbers(&self, position: usize, ty: &Numbers, argument: &Argument) -> Result<Vec<u64>, Fault> {
        let wide = Scalar { number: NumberType::Int(64), ..ty.scalar };
        let scalar = if ty.scalar.is_index && self.is_host { wide } else { ty.scalar };
        let scalars = match argument {
            Argument::Literal(text) => {
                text.split(',').map(|lane| number::parse(lane.trim(), scalar.number)).collect()
            }
            Argument::Array(array) => {
                Some(converted(array, scalar)?).filter(|_| outer_shape(array, ty) == Some(&[]))
            }
            Argument::Bytes(bytes) => {
                let read = |lane| read_bits(bytes, lane * u64::from(scalar.stored_bits), scalar.stored_bits);
                (0..ty.count as u64).map(|lane| Some(ty.scalar.number.wrap(read(lane)?))).collect()
            }
            Argument::Generated(pattern, shape) => {
                shape.is_none().then(|| self.generated(position, *pattern, scalar).take(ty.count).collect())
            }
        };
        scalars.filter(|scalars| scalars.len() == ty.count).ok_or_else(|| mismatch(argument))
    }

    fn memref(
        &mut self,
        position: usize,
        ty: &Rc<MemRefType>,
        argument: &Argument,
        dynamic: Option<Dynamic>,
    ) -> Result<View, Fault> {
        let shape = match argument {
            Argument::Literal(_) => return Err(mismatch(argument)),
            Argument::Array(array) => {
                Some(outer_shape(array, &ty.element).ok_or_else(|| mismatch(argument))?)
            }
            Argument::Generated(_, shape) => shape.as_deref(),
            Argument::Bytes(_) => None,
        };
        let mut view =
            view_for(ty, shape, dynamic).map_err(|fault| fault.unwrap_or_else(|| mismatch(argument)))?;
        if view.reaches_back() {
            return Err(Fault::new("its offset and strides reach before the start of its buffer"));
        }
        let (extent, scalar) = (view.extent(), ty.element.scalar);
        let length = match argument {
            Argument::Bytes(bytes) if (bytes.len() as u64) < extent => {
                return Err(Fault::new(format!(
                    "that needs {extent} bytes, and it is given {}",
                    bytes.len()
                )));
            }
            Argument::Bytes(bytes) => bytes.len() as u64,
            _ => extent,
        };
        view.storage = self.memory.allocate(length, Lifetime::Caller)?;
        let scalars: Box<dyn Iterator<Item = u64>> = match argument {
            Argument::Array(array) => Box::new(converted(array, scalar)?.into_iter()),
            Argument::Generated(pattern @ (Pattern::Iota | Pattern::Random), _) => {
                Box::new(self.generated(position, *pattern, scalar))
            }
            Argument::Bytes(bytes) => {
                self.memory.writable(view.storage)?.bytes.copy_from_slice(bytes);
                return Ok(view);
            }
            _ => return Ok(view),
        };
        let storage = self.memory.writable(view.storage)?;
        for (position, bits) in view.positions().zip(scalars) {
            storage.write(position, scalar, bits).ok_or_else(|| storage.overrun(position))?;
        }
        Ok(view)
    }

    fn generated(
        &self,
        position: usize,
        pattern: Pattern,
        scalar: Scalar,
    ) -> impl Iterator<Item = u64> + use<> {
        let mut random = fastrand::Rng::with_seed(self.seed.rotate_left(32) ^ position as u64);
        (0..).map(move |place| {
            let number = match (pattern, scalar.number) {
                (Pattern::Zeros, _) => return 0,
                (Pattern::Iota, _) => Number::Int(place),
                (Pattern::Random, NumberType::Int(_)) => Number::Int(random.i64(0..256)),
                (Pattern::Random, NumberType::Float(_)) => Number::Float(2.0 * random.f64() - 1.0),
            };
            number.to_bits(scalar.number)
        })
    }
}

/// The view for an argument with this `shape`, if it has one. There is no fault if the shape simply does not suit the type.
fn view_for(
    ty: &Rc<MemRefType>,
    shape: Option<&[usize]>,
    dynamic: Option<Dynamic>,
) -> Result<View, Option<Fault>> {
    let shape: Option<Ints> =
        shape.map(|shape| shape.iter().map(|&size| size.try_into().unwrap_or(i64::MAX)).collect());
    let has_dynamic_sizes = dynamic.as_ref().is_some_and(|dynamic| !dynamic.sizes.is_empty());
    let Dynamic { sizes, symbols } = match (dynamic, &shape) {
        (Some(dynamic), _) => dynamic,
        (None, Some(shape)) => {
            let open = shape.iter().zip(&ty.shape).filter(|&(_, &stated)| stated == DYNAMIC);
            Dynamic { sizes: open.map(|(&size, _)| size).collect(), symbols: Ints::new() }
        }
        (None, None) if ty.shape.contains(&DYNAMIC) => {
            return Err(Some(Fault::new(
                "its sizes are not given: give the dynamic values, or a shape as in `zeros:4x8` or a .npy file",
            )));
        }
        (None, None) => Dynamic::default(),
    };
    let padding = std::iter::repeat(1);
    let mut view = View::of_type(ty, sizes.into_iter().chain(padding), symbols.into_iter())
        .map_err(|fault| Some(Fault::new(format!("it {fault}"))))?;
    if let (Some(shape), false) = (&shape, ty.is_ranked) {
        view.sizes.truncate(shape.len());
        view.strides.truncate(shape.len());
    }
    match shape.filter(|shape| *shape != view.sizes) {
        None => Ok(view),
        Some(shape) if has_dynamic_sizes => Err(Some(Fault::new(format!(
            "it is given the shape {shape:?}, and the dynamic values make that {:?}",
            view.sizes
        )))),
        Some(_) => Err(None),
    }
}

fn mismatch(argument: &Argument) -> Fault {
    Fault::new(match argument {
        Argument::Literal(text) => format!("it is given `{}`", text.escape_debug()),
        Argument::Array(array) => format!("it is given an array of {}", array.type_name()),
        Argument::Bytes(bytes) => format!("it is given {} bytes", bytes.len()),
        Argument::Generated(_, shape) => {
            format!("it is given the shape {:?}", shape.as_deref().unwrap_or_default())
        }
    })
}

/// The shape of `array` as an array of `element`s, whose own dimensions come last.
fn outer_shape<'a>(array: &'a Array, element: &Numbers) -> Option<&'a [usize]> {
    match (array.is_complex, element.is_complex) {
        (true, true) => Some(&array.shape),
        (true, false) => None,
        (false, true) => array.shape.strip_suffix(&[2]),
        (false, false) => array.shape.strip_suffix(&element.shape[..]),
    }
}

/// The scalars of `array` as numbers of type `scalar`, which they must be, or carry.
fn converted(array: &Array, scalar: Scalar) -> Result<Vec<u64>, Fault> {
    let (given, wanted, carrier) = (array.scalar, scalar.number, carrier(scalar));
    let is_carrier =
        given.number == carrier.number && (given.is_unsigned || matches!(wanted, NumberType::Int(_)));
    let is_index = scalar.is_index && matches!(given.number, NumberType::Int(32 | 64));
    if given.number != wanted && !is_carrier && !is_index {
        let hint = if carrier.number == wanted {
            String::new()
        } else {
            format!("; {wanted} travels as u{}", carrier.number)
        };
        return Err(Fault::new(format!("it is given an array of {}{hint}", array.type_name())));
    }
    let convert = |&bits: &u64| {
        let number = if given.is_unsigned { zero_extend(bits as i64, given.number.width()) } else { bits };
        let fits = wanted.wrap(number) == number || zero_extend(number as i64, wanted.width()) == number;
        fits.then(|| wanted.wrap(number))
            .ok_or_else(|| Fault::new(format!("its item {} does not fit {wanted}", number as i64)))
    };
    array.scalars.iter().map(convert).collect()
}

/// The elements of a memref.
pub(crate) fn read_back(memory: &mut Memory, view: &View) -> Result<Array, Fault> {
    let (element, storage) = (&view.ty.element, memory.readable(view.storage)?);
    let (mut scalars, count) = (Vec::new(), view.len().saturating_mul(element.count as u64));
    let room = usize::try_from(count).ok().and_then(|count| scalars.try_reserve_exact(count).ok());
    room.ok_or_else(|| no_room(count.saturating_mul(8)))?;
    for position in view.positions() {
        scalars.push(storage.read(position, element.scalar).ok_or_else(|| storage.overrun(position))?);
    }
    let outer: Vec<usize> = view.sizes.iter().map(|&size| size.max(0) as usize).collect();
    Ok(Array::of_elements(element, &outer, scalars))
}

impl Array {
    /// An array of `element`s. An `index` comes out with 64 bits, whatever the target.
    pub(crate) fn of_elements(element: &Numbers, outer: &[usize], scalars: Vec<u64>) -> Self {
        let scalar = if element.scalar.is_index { Scalar::new(NumberType::Int(64)) } else { element.scalar };
        Self { scalar, is_complex: element.is_complex, shape: [outer, &element.shape].concat(), scalars }
    }
}
