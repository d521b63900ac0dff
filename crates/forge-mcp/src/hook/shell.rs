//! The files that a shell command plainly writes. What cannot be told is taken for a read.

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
/// With one of these, those only look.
const LOOKING: &[&str] = &["--check", "--dry-run", "--stat", "--help", "list", "show"];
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

pub(super) fn written(command: &str) -> Vec<String> {
    within(command, 0)
}

fn within(command: &str, depth: usize) -> Vec<String> {
    let script = Script::new(command);
    let mut files = script.redirections();
    for words in script.commands().iter().filter(|_| depth < MOST_NESTING) {
        files.extend(by(&words.iter().map(String::as_str).collect::<Vec<_>>(), depth));
    }
    files.retain(|file| !file.starts_with("/dev/"));
    files
}

fn by(words: &[&str], depth: usize) -> Vec<String> {
    let [program, args @ ..] = words else { return Vec::new() };
    let operands: Vec<&str> = args.iter().copied().filter(|arg| !arg.starts_with('-')).collect();
    let has = |flags: &[&str]| args.iter().any(|arg| flags.contains(arg));
    // As in `-i`, `-i.bak` and `-pi`.
    let is_in_place = args.iter().any(|arg| {
        let letters = arg.strip_prefix('-').unwrap_or_default();
        letters.trim_start_matches(['E', 'n', 'p', 'r', '0']).starts_with('i')
            || arg.starts_with("--in-place")
    });
    let files = match program.rsplit('/').next().unwrap_or_default() {
        "sudo" | "xargs" | "command" if depth < MOST_NESTING => {
            let inner = args.iter().copied().skip_while(|arg| arg.starts_with('-'));
            let inner: Vec<_> = inner.chain((*program == "xargs").then_some(HERE)).collect();
            return if *program == "command" && has(&["-v"]) {
                Vec::new()
            } else {
                by(&inner, depth + 1)
            };
        }
        "bash" | "sh" | "zsh" if has(&["-c", "-lc", "-ec"]) => {
            return operands.first().map(|inner| within(inner, depth + 1)).unwrap_or_default();
        }
        name if CHANGING.contains(&name) => operands,
        name if COPYING.contains(&name) => operands.last().copied().into_iter().collect(),
        "sed" | "perl" if is_in_place => operands.last().copied().into_iter().collect(),
        "dd" => args.iter().filter_map(|arg| arg.strip_prefix("of=")).collect(),
        "find" if has(&["-delete"]) => vec![operands.first().copied().unwrap_or(HERE)],
        "patch" if !has(LOOKING) => vec![HERE],
        "git" if !has(LOOKING) && subcommand(args).is_some_and(|it| GIT.contains(&it)) => {
            vec![HERE]
        }
        _ => Vec::new(),
    };
    files.into_iter().map(str::to_owned).collect()
}

fn subcommand<'a>(args: &[&'a str]) -> Option<&'a str> {
    let mut args = args.iter().copied();
    loop {
        match args.next()? {
            "-C" | "-c" => drop(args.next()),
            flag if flag.starts_with('-') => {}
            word => return Some(word),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::written;

    #[test]
    fn a_read_is_never_taken_for_a_write() {
        for read in [
            "cargo test 2>&1 | tail -n 5",
            "grep -rn '>' src 2>/dev/null >&2",
            "sed -n '1,5p' a; perl -Mstrict -e 1",
            "git log --grep commit; git stash list; git apply --check a.patch",
            "cat <<E\nrm a > b\nE",
            "[[ a > b ]] && (( 2 > 1 )) && command -v rm",
            "find . -name '*.rs' | xargs grep touch",
        ] {
            assert_eq!(written(read), [""; 0], "{read}");
        }
    }

    #[test]
    fn a_plain_write_names_its_file() {
        for write in [
            "echo hi > a",
            "cat >> a <<'E'\nhi\nE",
            "true && sed -Ei.bak s/x/y/ a",
            "echo hi | sudo tee a",
            "bash -lc 'cp -r /etc/x a'",
            "for n in 1 2; do X=1 /bin/rm -f a; done",
        ] {
            assert_eq!(written(write), ["a"], "{write}");
        }
        assert_eq!(written("git -C sub commit -m x"), ["."]);
    }
}
