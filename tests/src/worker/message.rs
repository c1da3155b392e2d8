//! What passes between a test and its worker: a list of byte strings.

use std::io::{self, BufRead, Write};

pub(super) type Message = Vec<Vec<u8>>;

/// Starts a message, and sets it apart from what a kernel or the driver printed.
const START: u8 = 0;

pub(super) fn write(pipe: &mut impl Write, message: &Message) -> io::Result<()> {
    pipe.write_all(&[START])?;
    pipe.write_all(&message.len().to_ne_bytes())?;
    for part in message {
        pipe.write_all(&part.len().to_ne_bytes())?;
        pipe.write_all(part)?;
    }
    pipe.flush()
}

pub(super) fn read(pipe: &mut impl BufRead) -> io::Result<Message> {
    let mut printed = Vec::new();
    pipe.read_until(START, &mut printed)?;
    print!("{}", String::from_utf8_lossy(printed.strip_suffix(&[START]).unwrap_or(&printed)));
    (0..length(pipe)?)
        .map(|_| {
            let mut part = vec![0; length(pipe)?];
            pipe.read_exact(&mut part).map(|()| part)
        })
        .collect()
}

fn length(pipe: &mut impl BufRead) -> io::Result<usize> {
    let mut bytes = [0; size_of::<usize>()];
    pipe.read_exact(&mut bytes).map(|()| usize::from_ne_bytes(bytes))
}
