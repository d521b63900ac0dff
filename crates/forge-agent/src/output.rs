//! Reads what a process printed or wrote, of any length, in bounded memory.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use forge_core::text::{decode, printable};

/// Passes the first bytes on at once, and holds the last until [`finish`](Self::finish).
pub(crate) struct Excerpt<W> {
    sink: W,
    room: usize,
    tail: VecDeque<u8>,
    tail_limit: usize,
    left_out: u64,
}

impl<W: Write> Excerpt<W> {
    pub(crate) fn new(sink: W, head_limit: usize, tail_limit: usize) -> Self {
        Self { sink, room: head_limit, tail: VecDeque::new(), tail_limit, left_out: 0 }
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) -> io::Result<()> {
        let (head, rest) = bytes.split_at(self.room.min(bytes.len()));
        self.room -= head.len();
        self.tail.extend(rest);
        let excess = self.tail.len().saturating_sub(self.tail_limit);
        self.tail.drain(..excess);
        self.left_out += excess as u64;
        self.sink.write_all(head)
    }

    pub(crate) fn finish(mut self) -> io::Result<W> {
        if self.left_out > 0 {
            self.sink.write_all(gap(self.left_out).as_bytes())?;
        }
        self.sink.write_all(self.tail.make_contiguous()).map(|()| self.sink)
    }
}

/// Reads about `limit` bytes of an output file: all of a short one, the start and end of a long one.
pub fn read_output(path: &Path, limit: u64) -> io::Result<String> {
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    let mut bytes = Vec::new();
    if length > limit {
        (&mut file).take(limit / 4).read_to_end(&mut bytes)?;
        bytes.extend(gap(length - limit).bytes());
        file.seek(SeekFrom::Start(length - limit / 4 * 3))?;
    }
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(text(&bytes))
}

/// Reads a whole text file that an agent may have written. There is `None` if it is missing or
/// blank, or if a link or a pipe is in its place.
///
/// One of more than `limit` bytes is not read. The error is then of the kind
/// [`FileTooLarge`](io::ErrorKind::FileTooLarge), and reads on from the file's name.
pub fn read_written(path: &Path, limit: u64) -> io::Result<Option<String>> {
    let Some(found) = path.symlink_metadata().ok().filter(|found| found.is_file()) else {
        return Ok(None);
    };
    if found.len() > limit {
        let why = format!("has {} bytes, and was not read: the limit is {limit}", found.len());
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, why));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    let written = text(decode(&bytes).as_ref().map_or(&bytes, |decoded| decoded.as_bytes()));
    Ok(Some(written).filter(|written| !written.is_empty()))
}

pub(crate) fn text(bytes: &[u8]) -> String {
    printable(&String::from_utf8_lossy(bytes)).trim_end().to_owned()
}

fn gap(length: u64) -> String {
    format!("\n[... {length} bytes left out ...]\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_output_keeps_its_start_and_its_end() {
        let long = format!("start{}end", "x".repeat(10_000));
        let mut excerpt = Excerpt::new(Vec::new(), 6, 4);
        long.as_bytes().chunks(7).for_each(|chunk| excerpt.push(chunk).unwrap());
        assert_eq!(excerpt.finish().unwrap(), b"startx\n[... 9998 bytes left out ...]\nxend");

        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, long).unwrap();
        let text = read_output(file.path(), 100).unwrap();
        assert!(text.starts_with("start") && text.ends_with("end") && text.len() < 150);
    }
}
