//! Finds the loader libraries of Vulkan and OpenCL.

use std::env;
use std::path::{Path, PathBuf};

/// Where to look for one API's loader.
pub(super) struct Search {
    /// The file's name on this system.
    pub name: &'static str,
    /// The variable that may hold its path. Nothing else is tried then.
    pub override_variable: &'static str,
    /// The variables that tell the loader where the drivers are.
    pub driver_variables: &'static [&'static str],
    /// Where a prefix keeps the drivers' manifests.
    pub manifest_folder: &'static str,
}

impl Search {
    /// The paths to try, in order: the system's own, and then those beside the drivers that the environment names. Those
    /// serve where drivers were installed in a prefix of their own, as conda does.
    fn candidates(&self) -> Vec<PathBuf> {
        if let Some(path) = env::var_os(self.override_variable) {
            return vec![path.into()];
        }
        let mut candidates = vec![PathBuf::from(self.name)];
        for list in self.driver_variables.iter().filter_map(env::var_os) {
            for named in env::split_paths(&list).filter(|path| path.is_absolute()) {
                let folder = if named.is_dir() { &named } else { named.parent().unwrap_or(&named) };
                let depth = Path::new(self.manifest_folder).components().count();
                let prefix = folder.ancestors().nth(depth).filter(|_| folder.ends_with(self.manifest_folder));
                let beside =
                    [Some(folder.join(self.name)), prefix.map(|prefix| prefix.join("lib").join(self.name))];
                candidates.extend(beside.into_iter().flatten().filter(|path| path.is_file()));
            }
        }
        candidates
    }

    /// What `load` makes of the first candidate that it can load, or why it cannot load the first.
    pub fn first<T, E: ToString>(&self, load: impl Fn(&Path) -> Result<T, E>) -> Result<T, String> {
        let mut complaint = None;
        for path in self.candidates() {
            match load(&path) {
                Ok(loaded) => return Ok(loaded),
                Err(error) => drop(complaint.get_or_insert_with(|| error.to_string())),
            }
        }
        Err(format!(
            "{}; install the loader, or set {} to its path",
            complaint.unwrap_or_default(),
            self.override_variable
        ))
    }
}
