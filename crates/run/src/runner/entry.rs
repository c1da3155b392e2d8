//! Finds the function that a run starts in.

use spvlower::dialects::{func, gpu};
use spvlower::ir::def::I32s;
use spvlower::ir::{AttrKind, Location, Op};
use spvlower::spirv::EntryPointAbi;
use spvlower::{Error, Module, Result};

use super::Call;

/// The most functions that an error lists.
const MAX_LISTED: usize = 10;

/// A host function or a kernel.
pub(super) struct Entry {
    pub op: Op,
    pub is_kernel: bool,
}

pub(super) fn is_kernel(m: &Module, op: Op) -> bool {
    m.cast::<gpu::Func>(op).is_some_and(|function| function.is_kernel(m))
        || (m.is::<func::Func>(op) && m.attr(op, EntryPointAbi::NAME).is_some())
}

/// The names of `op` and of the symbols around it, from the outermost.
pub(super) fn path(m: &Module, op: Op) -> Vec<&str> {
    let mut names: Vec<&str> = m.ancestors(op).filter_map(|op| Some(m.str(m.symbol_name(op)?))).collect();
    names.reverse();
    names
}

/// The size of workgroup that a kernel states.
pub(super) fn stated_size(m: &Module, kernel: Op) -> Option<[u32; 3]> {
    let abi = m.attr_as::<EntryPointAbi>(kernel, EntryPointAbi::NAME).and_then(|abi| abi.workgroup_size);
    abi.or_else(|| known(m, kernel, ["known_block_size", "gpu.known_block_size"]))
}

/// The number of workgroups that `kernel` states.
pub(super) fn stated_groups(m: &Module, kernel: Op) -> Option<[u32; 3]> {
    known(m, kernel, ["known_grid_size", "gpu.known_grid_size"])
}

/// The three sizes in the first of these attributes that `kernel` has.
fn known(m: &Module, kernel: Op, names: [&str; 2]) -> Option<[u32; 3]> {
    let I32s(sizes) = names.into_iter().find_map(|name| m.attr_as(kernel, name))?;
    Some(<[i64; 3]>::try_from(&sizes[..]).ok()?.map(|size| size as u32))
}

impl Entry {
    /// The entry of `call`. If that is a kernel, it is left stating the size of its workgroups.
    pub fn find(m: &mut Module, call: &Call) -> Result<Self> {
        let op = choose(m, call.entry.as_deref())?;
        if !is_kernel(m, op) {
            return match call.groups.or(call.workgroup_size) {
                Some(_) => {
                    Err(m.error(op, "is a host function, so it takes no number or size of workgroups"))
                }
                None => Ok(Self { op, is_kernel: false }),
            };
        }
        match (stated_size(m, op), call.workgroup_size) {
            (Some(stated), Some(given)) if stated != given => {
                return Err(m.error(
                    op,
                    format_args!("has workgroups of {stated:?}, but is to be run with {given:?}"),
                ));
            }
            (Some(_), _) => {}
            (None, given) => {
                // A kernel with no size and no launch is left to the compiler, which warns of it.
                if let Some(size) = given.map_or_else(|| launched_size(m, op), |given| Ok(Some(given)))? {
                    let name =
                        if m.is::<gpu::Func>(op) { "known_block_size" } else { "gpu.known_block_size" };
                    m.set_attr(op, name, I32s(size.iter().map(|&size| i64::from(size as i32)).collect()));
                }
            }
        }
        Ok(Self { op, is_kernel: true })
    }

    /// The kernel whose module's target is the program's.
    pub fn first_kernel(&self, m: &Module) -> Option<Op> {
        let is_device_code = |&op: &Op| is_kernel(m, op) || m.is::<gpu::Launch>(op);
        if self.is_kernel { Some(self.op) } else { m.walk(m.root()).find(is_device_code) }
    }
}

fn choose(m: &Module, name: Option<&str>) -> Result<Op> {
    let is_defined = |&op: &Op| (m.is::<func::Func>(op) || m.is::<gpu::Func>(op)) && m.body(op).is_some();
    let functions: Vec<Op> = m.walk(m.root()).filter(is_defined).collect();
    let wanted: Vec<&str> =
        name.unwrap_or("main").split("::").map(|name| name.trim_start_matches('@')).collect();
    let mut found: Vec<Op> = functions.iter().copied().filter(|&op| path(m, op).ends_with(&wanted)).collect();
    if found.is_empty() && name.is_none() {
        found = functions.iter().copied().filter(|&op| is_kernel(m, op)).collect();
    } else if let Some(nearest) = found.iter().map(|&op| m.ancestors(op).count()).min() {
        // A host function shadows a kernel of the same name.
        found.retain(|&op| m.ancestors(op).count() == nearest);
    }
    let problem = match (&found[..], name) {
        (&[op], _) => return Ok(op),
        ([], Some(name)) => format!("there is no function `{}`", name.escape_debug()),
        (_, Some(name)) => {
            format!("several functions are called `{}`; name one by its path", name.escape_debug())
        }
        ([], None) => "there is no function `main`, and no kernel; name the entry".into(),
        (_, None) => "there is no one function `main`, and no one kernel; name the entry".into(),
    };
    let listed = if found.is_empty() { functions } else { found };
    let mut names: Vec<String> =
        listed.iter().take(MAX_LISTED).map(|&op| path(m, op).join("::").escape_debug().to_string()).collect();
    names.extend((listed.len() > MAX_LISTED).then(|| "...".into()));
    let error = Error::new(Location::Unknown, problem);
    Err(if names.is_empty() { error } else { error.note(format!("the choices are {}", names.join(", "))) })
}

/// The size that all the launches of `kernel` give, if it has any.
fn launched_size(m: &Module, kernel: Op) -> Result<Option<[u32; 3]>> {
    let own = path(m, kernel);
    let is_its_launch = |launch: &gpu::LaunchFunc| match m.attr_kind(launch.kernel(m)) {
        AttrKind::Symbol(module, nested) => {
            let mut named = m.symbol_scope(launch.op()).map(|scope| path(m, scope)).unwrap_or_default();
            named.extend([module].into_iter().chain(nested).map(|&name| m.str(name)));
            named == own
        }
        _ => false,
    };
    let size = |launch: gpu::LaunchFunc| {
        let [x, y, z] = [launch.block_size_x(m), launch.block_size_y(m), launch.block_size_z(m)]
            .map(|size| u32::try_from(m.constant_int(size)?).ok());
        Some([x?, y?, z?])
    };
    let mut sizes = m.walk(m.root()).filter_map(|op| m.cast(op)).filter(is_its_launch).map(size);
    match sizes.next() {
        None => Ok(None),
        Some(Some(first)) if sizes.all(|size| size == Some(first)) => Ok(Some(first)),
        Some(_) => Err(m.error(kernel, "has no one size of workgroup, so the run must be given one")),
    }
}
