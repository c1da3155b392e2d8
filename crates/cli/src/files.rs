//! Inputs and outputs. `-` is the standard one, and a file is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use spvlower::ir::{Error, Location};
use tempfile::TempPath;

use crate::heap;
use crate::report::{Failure, Outcome};

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// What a file holds, and the name that errors give it.
pub struct Input<T> {
    pub name: String,
    pub contents: T,
}

/// What will work on an input, which decides the memory that it gets.
#[derive(Clone, Copy, PartialEq)]
pub enum Workers {
    OneThread,
    /// Threads that share out its kernels, if it has many.
    Threads,
}

pub fn read_bytes(path: &Path) -> Outcome<Input<Vec<u8>>> {
    read_bytes_for(Workers::OneThread, path)
}

fn read_bytes_for(workers: Workers, path: &Path) -> Outcome<Input<Vec<u8>>> {
    let (name, contents) = if is_standard(path) {
        let mut bytes = Vec::new();
        ("<stdin>".to_owned(), io::stdin().lock().read_to_end(&mut bytes).map(|_| bytes))
    } else {
        (path.display().to_string(), read_file(workers, path))
    };
    let contents = contents.map_err(|error| Failure::io(format_args!("read {name}"), &error))?;
    Ok(Input { name, contents })
}

/// As [`fs::read`], but into huge pages if the file is large.
fn read_file(workers: Workers, path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    let length = file.metadata()?.len().try_into().unwrap_or(0);
    if workers == Workers::OneThread || !heap::has_many_functions(&file, length)? {
        heap::prepare(length);
    }
    spvlower::ir::reserve(&mut bytes, length);
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn read_text(path: &Path) -> Outcome<Input<String>> {
    read_text_for(Workers::OneThread, path)
}

pub fn read_text_for(workers: Workers, path: &Path) -> Outcome<Input<String>> {
    let Input { name, contents } = read_bytes_for(workers, path)?;
    if contents.starts_with(&[3, 2, 0x23, 7]) {
        let message = "this is a SPIR-V binary, not text; `translate --deserialize-spirv` reads it";
        return Err(Error::new(Location::Word { file: name, word: 0 }, message).into());
    }
    if contents.starts_with(b"ML\xEFR") {
        let message = "this is MLIR bytecode, not text; `mlir-opt IN -o OUT.mlir` writes it as text";
        return Err(Error::new(Location::Word { file: name, word: 0 }, message).into());
    }
    let error = match String::from_utf8(contents) {
        Ok(contents) => return Ok(Input { name, contents }),
        Err(error) => error,
    };
    let (bytes, at) = (error.as_bytes(), error.utf8_error().valid_up_to());
    let location = Location::in_text(&name, &String::from_utf8_lossy(bytes), 1, at);
    Err(Error::new(location, "this is not UTF-8 text; save the file as UTF-8").into())
}

/// Where a result goes. A regular file stays as it was until [`commit`](Self::commit).
pub struct Output {
    path: PathBuf,
    name: String,
    writer: BufWriter<Box<dyn Write + Send>>,
    is_terminal: bool,
    /// The file being written, and the one that it will replace.
    pending: Option<(TempPath, PathBuf)>,
}

impl Output {
    pub fn create(path: &Path) -> Outcome<Self> {
        let new = |name, writer, is_terminal, pending| Self {
            path: path.to_owned(),
            name,
            writer: BufWriter::new(writer),
            is_terminal,
            pending,
        };
        if is_standard(path) {
            let stdout = Box::new(io::stdout()) as Box<dyn Write + Send>;
            return Ok(new("standard output".into(), stdout, io::stdout().is_terminal(), None));
        }
        let name = path.display().to_string();
        let (file, pending) =
            open(path).map_err(|error| Failure::io(format_args!("write {name}"), &error))?;
        Ok(new(name, Box::new(file), false, pending))
    }

    /// Tries `write`, which says whether it has made the whole output, and starts afresh if it has not. Where what is
    /// written cannot be taken back, it is not tried.
    pub fn attempt(&mut self, write: impl FnOnce(&mut Self) -> Outcome<bool>) -> Outcome<bool> {
        if self.pending.is_none() {
            return Ok(false);
        }
        let is_done = write(self)?;
        if !is_done {
            *self = Self::create(&self.path)?;
        }
        Ok(is_done)
    }

    /// Lets `write` add to the output.
    pub fn write(&mut self, write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Outcome {
        let written = write(&mut self.writer).and_then(|()| self.writer.flush());
        written.map_err(|error| Failure::io(format_args!("write {}", self.name), &error))
    }

    /// Adds a SPIR-V binary.
    pub fn write_words(&mut self, words: &[u32]) -> Outcome {
        if self.is_terminal {
            return Err(Failure::usage("a binary would garble the terminal; name a file with -o"));
        }
        self.write(|out| {
            words.chunks(1 << 15).try_for_each(|piece| {
                out.write_all(piece.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().as_flattened())
            })
        })
    }

    pub fn commit(self) -> Outcome {
        drop(self.writer);
        let Some((written, path)) = self.pending else { return Ok(()) };
        written
            .persist(path)
            .map_err(|failed| Failure::io(format_args!("write {}", self.name), &failed.error))
    }
}

/// Opens a temporary file beside `path`, or `path` itself where that is a device, a pipe or an open descriptor.
fn open(path: &Path) -> io::Result<(File, Option<(TempPath, PathBuf)>)> {
    let existing = fs::metadata(path).ok();
    let is_descriptor =
        ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|each| path.starts_with(each));
    if is_descriptor || existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return Ok((File::options().append(true).open(path)?, None));
    }
    // A symbolic link stays one: what it points to is replaced.
    let folder = |path: &Path| path.parent().unwrap_or(Path::new(".")).to_owned();
    let path = match fs::read_link(path) {
        Ok(target) => fs::canonicalize(path).unwrap_or_else(|_| folder(path).join(target)),
        Err(_) => path.to_owned(),
    };
    let temporary =
        tempfile::Builder::new().prefix(".spvlower").make_in(folder(&path), |path| File::create_new(path));
    let (file, written) = temporary?.into_parts();
    if let Some(metadata) = existing {
        file.set_permissions(metadata.permissions())?;
    }
    Ok((file, Some((written, path))))
}
