//! The builds that a file is part of, by its name and its `//go:build` line.

use std::iter::Peekable;

use crate::language::paths;

/// The first `UNIXES` of them satisfy `unix`.
const SYSTEMS: [&str; 18] = [
    "aix",
    "android",
    "darwin",
    "dragonfly",
    "freebsd",
    "hurd",
    "illumos",
    "ios",
    "linux",
    "netbsd",
    "openbsd",
    "solaris",
    "js",
    "nacl",
    "plan9",
    "wasip1",
    "windows",
    "zos",
];
const UNIXES: u32 = 12;
const ARCHITECTURES: [&str; 16] = [
    "386", "amd64", "arm", "arm64", "loong64", "mips", "mips64", "mips64le", "mipsle", "ppc",
    "ppc64", "ppc64le", "riscv64", "s390x", "sparc64", "wasm",
];
/// A longer or more branching expression is taken to allow every build.
const MOST_TOKENS: usize = 256;
const MOST_BUILDS: usize = 64;

/// The file is compiled in any of these builds.
pub(super) struct Constraint<'t>(Vec<Build<'t>>);

#[derive(Clone)]
struct Build<'t> {
    /// A bit for each that is allowed.
    systems: u32,
    architectures: u32,
    /// The other tags that have to be set, or not to be.
    tags: Vec<(&'t str, bool)>,
}

const ANY: Build = Build { systems: u32::MAX, architectures: u32::MAX, tags: Vec::new() };

pub(super) fn is_stated(text: &str) -> bool {
    header(text).any(|line| line.starts_with("//go:build") || line.starts_with("// +build"))
}

impl<'t> Constraint<'t> {
    /// `None` for a file of every build.
    pub(super) fn of(path: &'t str, text: &'t str) -> Option<Self> {
        let stated = match header(text).find_map(|line| line.strip_prefix("//go:build")) {
            Some(line) => Self::parse(line),
            None => {
                let lines = header(text).filter_map(|line| line.strip_prefix("// +build"));
                lines.filter_map(Self::parse_legacy).reduce(Self::and)
            }
        };
        Self::of_name(paths::name(path)).into_iter().chain(stated).reduce(Self::and)
    }

    /// Whether one build can have both files.
    pub(super) fn meets(&self, other: &Self) -> bool {
        self.0.iter().any(|one| other.0.iter().any(|two| one.meets(two)))
    }

    /// Whether the file is only compiled when it is named, as a generator is.
    pub(super) fn is_ignored(&self) -> bool {
        self.0.iter().all(|build| build.tags.contains(&("ignore", true)))
    }

    /// As in `name_linux_arm64_test.go`.
    fn of_name(name: &'t str) -> Option<Self> {
        let (_, suffixes) = name.split('.').next()?.split_once('_')?;
        let mut parts = suffixes.rsplit('_').peekable();
        parts.next_if_eq(&"test");
        let architecture = parts.next_if(|part| ARCHITECTURES.contains(part));
        let system = parts.next_if(|part| SYSTEMS.contains(part));
        architecture.into_iter().chain(system).map(|tag| Self::tag(tag, true)).reduce(Self::and)
    }

    fn parse(line: &'t str) -> Option<Self> {
        let is_sign = |c: char| "!&|() \t".contains(c);
        let pieces = line.split_inclusive(is_sign).flat_map(|piece| {
            let (word, sign) = piece.split_at(piece.trim_end_matches(is_sign).len());
            [word, sign.trim()]
        });
        let tokens = pieces.filter(|token| !token.is_empty());
        tokens.clone().nth(MOST_TOKENS).is_none().then_some(())?;
        Self::expression(&mut tokens.peekable(), "|", true)
    }

    /// A space is "or", and a comma "and".
    fn parse_legacy(line: &'t str) -> Option<Self> {
        let tag = |tag: &'t str| Self::tag(tag.trim_start_matches('!'), !tag.starts_with('!'));
        let options = line.split_whitespace();
        options.filter_map(|all| all.split(',').map(tag).reduce(Self::and)).reduce(Self::or)
    }

    /// The builds in which operands joined by a doubled `sign` come to `wanted`.
    fn expression(
        tokens: &mut Peekable<impl Iterator<Item = &'t str>>,
        sign: &str,
        wanted: bool,
    ) -> Option<Self> {
        let first = match sign {
            "|" => Self::expression(tokens, "&", wanted)?,
            _ => Self::operand(tokens, wanted)?,
        };
        if tokens.next_if(|token| *token == sign).is_none() {
            return Some(first);
        }
        tokens.next_if(|token| *token == sign)?;
        let rest = Self::expression(tokens, sign, wanted)?;
        Some(if (sign == "|") == wanted { first.or(rest) } else { first.and(rest) })
    }

    fn operand(tokens: &mut Peekable<impl Iterator<Item = &'t str>>, wanted: bool) -> Option<Self> {
        match tokens.next()? {
            "!" => Self::operand(tokens, !wanted),
            "(" => Self::expression(tokens, "|", wanted).filter(|_| tokens.next() == Some(")")),
            tag => Some(Self::tag(tag, wanted)),
        }
    }

    fn tag(tag: &'t str, is_set: bool) -> Self {
        let bit =
            |all: &[&str], name| all.iter().position(|it| *it == name).map_or(0, |at| 1 << at);
        let systems: u32 = match tag {
            "unix" => (1 << UNIXES) - 1,
            "linux" => bit(&SYSTEMS, tag) | bit(&SYSTEMS, "android"),
            "darwin" => bit(&SYSTEMS, tag) | bit(&SYSTEMS, "ios"),
            "solaris" => bit(&SYSTEMS, tag) | bit(&SYSTEMS, "illumos"),
            _ => bit(&SYSTEMS, tag),
        };
        let allowed = |bits: u32| if is_set { bits } else { !bits };
        Self(vec![match (systems, bit(&ARCHITECTURES, tag)) {
            (0, 0) => Build { tags: vec![(tag, is_set)], ..ANY },
            (0, bits) => Build { architectures: allowed(bits), ..ANY },
            (bits, _) => Build { systems: allowed(bits), ..ANY },
        }])
    }

    fn or(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self.bounded()
    }

    fn and(self, other: Self) -> Self {
        let both = self.0.iter().flat_map(|one| {
            other.0.iter().filter(|two| one.meets(two)).map(|two| Build {
                systems: one.systems & two.systems,
                architectures: one.architectures & two.architectures,
                tags: [&one.tags[..], &two.tags].concat(),
            })
        });
        Self(both.collect()).bounded()
    }

    fn bounded(self) -> Self {
        if self.0.len() > MOST_BUILDS { Self(vec![ANY]) } else { self }
    }
}

impl Build<'_> {
    fn meets(&self, other: &Self) -> bool {
        self.systems & other.systems != 0
            && self.architectures & other.architectures != 0
            && !self.tags.iter().any(|(tag, is_set)| other.tags.contains(&(tag, !is_set)))
    }
}

/// The lines before the package clause.
fn header(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().map(str::trim);
    lines.take_while(|line| line.split_whitespace().next() != Some("package"))
}
