//! Replays a part of the journal, and only skims the rest.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use forge_core::PhaseId;
use memchr::memmem::Finder;

use crate::record::Chain;
use crate::{Error, Ledger, Store};

const BUFFER: usize = 128 << 10;

/// Records of one phase that follow one another.
struct Stretch {
    phase: PhaseId,
    start: u64,
    length: u64,
    before: Chain,
}

impl Ledger {
    /// Like [`read`](Self::read), but with no phase other than `phase` and the
    /// [latest](Self::latest). Damage within the records of the others may go unseen.
    pub fn excerpt(store: &Store, phase: Option<&PhaseId>) -> Result<Self, Error> {
        let path = store.journal();
        let skimmed = File::open(&path).and_then(|file| Ok((stretches(&file)?, file)));
        // A whole reading names what is wrong.
        let Ok((stretches, mut file)) = skimmed else { return Self::read(store) };
        let (latest, mut ledger) = (stretches.last().map(|it| &it.phase), Self::default());
        for stretch in stretches.iter().filter(|it| [phase, latest].contains(&Some(&it.phase))) {
            file.seek(SeekFrom::Start(stretch.start)).map_err(Error::file(&path))?;
            ledger.chain = stretch.before.clone();
            ledger.follow(BufReader::new((&file).take(stretch.length)), &path, |_, _| ())?;
        }
        Ok(ledger)
    }
}

fn stretches(file: &File) -> io::Result<Vec<Stretch>> {
    let (mut reader, key) = (BufReader::with_capacity(BUFFER, file), Finder::new(r#","phase":""#));
    let (mut line, mut previous, mut name) = (Vec::new(), Vec::new(), Vec::new());
    let (mut found, mut records, mut start) = (Vec::<Stretch>::new(), 0, 0);
    while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        let at = key.find(&line).ok_or(io::ErrorKind::InvalidData)? + key.needle().len();
        let phase = line[at..].split(|&byte| byte == b'"').next().unwrap_or_default();
        let length = line.len() as u64;
        match found.last_mut().filter(|_| phase == name) {
            Some(stretch) => stretch.length += length,
            None => {
                name = phase.to_owned();
                let phase = String::from_utf8_lossy(phase).parse().map_err(io::Error::other)?;
                found.push(Stretch { phase, start, length, before: Chain::at(records, &previous) });
            }
        }
        (records, start) = (records + 1, start + length);
        std::mem::swap(&mut line, &mut previous);
        line.clear();
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Event, Journal, RunEvent, RunLock};

    #[test]
    fn an_excerpt_has_all_of_the_phases_asked_for_and_names_damage_in_them() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::new(folder.path());
        let mut journal = Journal::open(&store, RunLock::acquire(&store).unwrap()).unwrap();
        let decoy = r#"b,"phase":"1""#;
        for (phase, message) in [("1", "a"), ("2", decoy), ("01", "c"), ("1", "d"), ("3", "e")] {
            let notice = Event::Run(RunEvent::Notice { message: message.into() });
            journal.append(&phase.parse().unwrap(), [notice], |_, _| ()).unwrap();
        }
        let notices = |phase: &str| {
            let ledger = Ledger::excerpt(&store, phase.parse().ok().as_ref())?;
            Ok(ledger.phases().flat_map(|state| state.notices.clone()).collect::<String>())
        };
        let text = std::fs::read_to_string(store.journal()).unwrap();
        std::fs::write(store.journal(), text.clone() + r#"{"torn"#).unwrap();
        assert_eq!((notices("1").unwrap(), notices("").unwrap()), ("acde".into(), "e".into()));

        std::fs::write(store.journal(), text.replace(r#":"d""#, r#":"x""#)).unwrap();
        assert!(matches!(notices("1"), Err(Error::Damaged { line: 4, .. })));
        std::fs::write(store.journal(), text + "rubbish\n").unwrap();
        assert!(matches!(notices("2"), Err(Error::Damaged { line: 6, .. })));
    }
}
