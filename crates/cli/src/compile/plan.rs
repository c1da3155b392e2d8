//! Which files each input is compiled to.

use std::collections::HashSet;
use std::fs;
use std::path::{self, Path, PathBuf};

use crate::files::is_standard;
use crate::report::{Failure, Outcome};

pub struct Job {
    pub input: PathBuf,
    pub binary: PathBuf,
    pub reflection: Option<PathBuf>,
}

/// The jobs, once it is sure that none writes over an input or over another output.
pub fn jobs(inputs: &[PathBuf], output: Option<&Path>, reflect: Option<&Path>) -> Outcome<Vec<Job>> {
    let is_batch = inputs.len() > 1;
    if is_batch && inputs.iter().any(|input| is_standard(input)) {
        return Err(Failure::usage("standard input can only be compiled alone"));
    }
    let output = output.map(|path| Place::of(path, is_batch)).transpose()?.unwrap_or(Place::Beside);
    let reflect = reflect.map(|path| Place::of(path, is_batch)).transpose()?;
    let job = |input: &PathBuf| {
        let reflection = reflect.map(|place| place.path(input, "json")).transpose()?;
        Ok(Job { input: input.clone(), binary: output.path(input, "spv")?, reflection })
    };
    let jobs = inputs.iter().map(job).collect::<Outcome<Vec<_>>>()?;
    // One new file can clash with nothing.
    if matches!(&jobs[..], [Job { binary, reflection: None, .. }] if !binary.exists()) {
        return Ok(jobs);
    }

    let inputs: HashSet<_> =
        inputs.iter().filter(|input| input.is_file()).map(|input| identity(input)).collect();
    let mut outputs = HashSet::new();
    for path in jobs.iter().flat_map(|job| job.reflection.iter().chain([&job.binary])) {
        let (name, identity) = (path.display(), identity(path));
        if inputs.contains(&identity) {
            return Err(Failure::usage(format!(
                "{name} is an input, and would be overwritten; name another output"
            )));
        }
        let is_sink = path.exists() && !path.is_file();
        if !is_sink && !outputs.insert(identity) {
            return Err(Failure::usage(format!("two outputs would be written to {name}")));
        }
    }
    Ok(jobs)
}

/// One spelling for all the paths to a file, which need not exist yet.
fn identity(path: &Path) -> PathBuf {
    let in_folder =
        || Some(fs::canonicalize(path::absolute(path).ok()?.parent()?).ok()?.join(path.file_name()?));
    fs::canonicalize(path).ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}

/// Where one kind of output goes.
#[derive(Clone, Copy)]
enum Place<'a> {
    File(&'a Path),
    Folder(&'a Path),
    Beside,
}

impl<'a> Place<'a> {
    fn of(path: &'a Path, is_batch: bool) -> Outcome<Self> {
        if !is_standard(path) && path.is_dir() {
            Ok(Self::Folder(path))
        } else if path.to_string_lossy().ends_with(path::is_separator) {
            fs::create_dir_all(path)
                .map_err(|error| Failure::io(format_args!("create {}", path.display()), &error))?;
            Ok(Self::Folder(path))
        } else if is_batch {
            let name = path.display();
            Err(Failure::usage(format!(
                "several inputs need a folder, which {name} is not; `{name}/` would make one"
            )))
        } else {
            Ok(Self::File(path))
        }
    }

    fn path(self, input: &Path, extension: &str) -> Outcome<PathBuf> {
        match (self, input.file_name().filter(|_| !is_standard(input))) {
            (Self::File(path), _) => Ok(path.to_owned()),
            (Self::Beside, None) => Ok("-".into()),
            (Self::Beside, Some(_)) => Ok(input.with_extension(extension)),
            (Self::Folder(folder), Some(name)) => Ok(folder.join(name).with_extension(extension)),
            (Self::Folder(_), None) => {
                Err(Failure::usage("this input has no name to give its output; name a file"))
            }
        }
    }
}
