//! The files that a shell command plainly writes. What cannot be told is taken for a read.

use std::path::PathBuf;

use forge_core::Script;
use forge_core::text::shell_quote;
use serde_json::Value;

/// They change each of their operands.
const CHANGING: &[&str] =
    &["rm", "rmdir", "mv", "touch", "mkdir", "tee", "truncate", "unlink", "shred"];
/// They change their last.
const COPYING: &[&str] = &["cp", "ln", "install", "rsync", "chmod", "chown"];
const GIT: &[&str] = &[
    "add",
    "am",
    "apply",
    "checkout",
    "cherry-pick",
    "clean",
    "commit",
    "merge",
    "mv",
    "pull",
    "rebase",
    "reset",
    "restore",
    "revert",
    "rm",
    "stash",
    "switch",
];
/// They run the command that follows their own options.
const WRAPPING: &[&str] = &["sudo", "xargs", "timeout", "nohup", "command"];
/// What they write is in the command itself.
const SAYING: &[&str] = &["echo", "printf", "cat", "tee", "sed", "perl", "bash", "sh"];
const HERE: &str = ".";
const MOST_NESTING: usize = 4;

/// A command, or its words as one.
pub(super) fn text(command: &Value) -> Option<String> {
    let words = || {
        command
            .as_array()?
            .iter()
            .map(|it| it.as_str().map(shell_quote))
            .collect::<Option<Vec<_>>>()
    };
    command.as_str().map(str::to_owned).or_else(|| Some(words()?.join(" ")))
}

pub(super) fn written(command: &str) -> Vec<PathBuf> {
    within(command, 0)
}

pub(super) fn writes_its_own_text(command: &str) -> bool {
    Script::new(command).commands().iter().flatten().any(|word| SAYING.contains(&word.as_str()))
}

fn within(command: &str, depth: usize) -> Vec<PathBuf> {
    let (script, mut folder, mut files) = (Script::new(command), PathBuf::new(), Vec::new());
    for words in script.commands().iter().filter(|_| depth < MOST_NESTING) {
        match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["cd" | "pushd", to] => folder.push(to),
            words => files.extend(by(words, depth).into_iter().map(|file| folder.join(file))),
        }
    }
    // Most commands that change folder do so first.
    files.extend(script.redirections().into_iter().map(|file| folder.join(file)));
    files.retain(|file| !file.starts_with("/dev"));
    files
}

fn by(words: &[&str], depth: usize) -> Vec<PathBuf> {
    let ([program, args @ ..], ..MOST_NESTING) = (words, depth) else { return Vec::new() };
    let is_operand =
        |arg: &&str| !arg.starts_with('-') && !arg.bytes().all(|it| it.is_ascii_digit());
    let operands: Vec<&str> = args.iter().copied().filter(is_operand).collect();
    // As in `-i`, `-i.bak` and `-lpi`, but not `-Mstrict`.
    let has_flag = |letter| {
        let flags = args.iter().filter_map(|arg| arg.strip_prefix('-'));
        flags
            .map(|it| it.trim_start_matches(|c| c != letter && "Eelnprux0".contains(c)))
            .any(|it| it.starts_with(letter))
    };
    let last = || operands.last().copied().into_iter().collect();
    let files = match program.rsplit('/').next().unwrap_or_default() {
        "command" if has_flag('v') => Vec::new(),
        name if WRAPPING.contains(&name) => {
            let inner = args
                .iter()
                .copied()
                .skip_while(|arg| !arg.starts_with(|c: char| c.is_alphabetic() || c == '/'));
            return by(
                &inner.chain((name == "xargs").then_some(HERE)).collect::<Vec<_>>(),
                depth + 1,
            );
        }
        "bash" | "sh" | "zsh" if has_flag('c') => {
            return operands.last().map(|inner| within(inner, depth + 1)).unwrap_or_default();
        }
        name if CHANGING.contains(&name) => operands,
        name if COPYING.contains(&name) => last(),
        "sed" | "perl" if has_flag('i') || args.iter().any(|it| it.starts_with("--in-place")) => {
            last()
        }
        "dd" => args.iter().filter_map(|arg| arg.strip_prefix("of=")).collect(),
        "find" => {
            let inner =
                args.split(|arg| matches!(*arg, "-exec" | "-execdir")).nth(1).unwrap_or_default();
            let writes = args.contains(&"-delete") || !by(inner, depth + 1).is_empty();
            args.first()
                .copied()
                .filter(is_operand)
                .or(Some(HERE))
                .filter(|_| writes)
                .into_iter()
                .collect()
        }
        "patch" if !args.contains(&"--dry-run") => vec![HERE],
        "git" => git(args).into_iter().collect(),
        _ => Vec::new(),
    };
    files.into_iter().map(PathBuf::from).collect()
}

/// The checkout that it changes.
fn git<'a>(mut args: &[&'a str]) -> Option<&'a str> {
    let mut folder = HERE;
    let (command, rest) = loop {
        args = match args {
            ["-C", to, rest @ ..] => (folder = to, rest).1,
            ["-c", _, rest @ ..] => rest,
            [flag, rest @ ..] if flag.starts_with('-') => rest,
            _ => break args.split_first()?,
        };
    };
    let looking: &[&str] = match *command {
        "add" | "clean" | "mv" | "rm" => &["-n", "-nd", "-dn", "-ndx", "--dry-run"],
        "apply" => &["--check", "--stat", "--numstat", "--summary"],
        "stash" => &["list", "show"],
        _ => &["--dry-run"],
    };
    let only_looks = rest.iter().any(|arg| looking.contains(arg) || *arg == "--help");
    (GIT.contains(command) && !only_looks).then_some(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_is_never_taken_for_a_write() {
        for read in [
            "cargo test 2>&1 | tail -n 5",
            "grep -rn '>' src 2>/dev/null >&2",
            "sed -n '1,5p' a; perl -Mstrict -e 1",
            "git log --grep commit; git stash list; git apply --check a.patch",
            "git clean -n; git apply --numstat a; find . -exec grep x {} +",
            "cat <<E\nrm a > b\nE",
            "[[ a > b ]] && (( 2 > 1 )) && command -v rm",
            "find . -name '*.rs' | xargs grep touch",
        ] {
            assert!(written(read).is_empty(), "{read}");
        }
    }

    #[test]
    fn a_plain_write_names_its_file() {
        for write in [
            "echo hi > a",
            "cat >> a <<'E'\nhi\nE",
            "true && sed -Ei.bak s/x/y/ a",
            "echo hi | sudo tee a",
            "timeout 5 mkdir -m 700 a",
            "find a -name x -exec perl -lpi -e 1 {} +",
            "git -C a merge --stat x",
            "bash -lc 'cp -r /etc/x a'",
            "for n in 1 2; do X=1 /bin/rm -f a; done",
        ] {
            assert_eq!(written(write), [PathBuf::from("a")], "{write}");
        }
        assert_eq!(written("cd /b && ls | xargs -I {} rm {}")[0], PathBuf::from("/b/{}"));
    }
}
