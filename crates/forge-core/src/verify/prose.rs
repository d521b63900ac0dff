//! Tells commands from sentences, including sentences that start like one: `cargo test passes`.

use super::syntax::{self, Call};

/// Programs that start a command even with nothing but plain words after them.
const PROGRAMS: &str = ": . [ ansible-lint awk bash bats bazel biome black bun bundle bunx cabal \
    cargo cat cd cmake cmp composer ctest curl dart deno diff docker dotnet echo eslint exit export \
    false find flake8 flutter git go gofmt golangci-lint gradle grep hatch head helm java javac jest \
    jq just kubectl ls make mix mkdir mocha mvn mypy ninja node nox npm npx perl php phpunit pip \
    pip3 playwright pnpm poetry pre-commit prettier printf pyright pytest python python3 rake rg rm \
    rspec rubocop ruby ruff rustc sbt sed set sh shellcheck sleep source stack swift tail terraform \
    test timeout touch tox true tsc uv vite vitest wc xcodebuild yarn zig";

/// Words that report an outcome or join a sentence, and that no command takes as an argument.
const SENTENCE_WORDS: &str = "the an is are was be should must shall will sure that which when \
    then and or with without no not all to of it its has have does successfully correctly manually \
    cleanly still passes succeeds fails shows returns prints outputs exits compiles builds completes \
    runs works launches starts displays contains exists reports produces lists matches gives finds \
    confirms — – → -> => ✓";

/// Whether the field is blank or only says that there is nothing to run.
pub(super) fn says_nothing(text: &str) -> bool {
    regex!(r"(?i)^(none|n/?a|tbd|todo|-*)\.?$").is_match(text)
}

/// The script in a fenced block, unless the block holds another language, output or prose.
pub(super) fn fenced_command(language: &str, body: &str) -> Option<String> {
    let prompted: Vec<&str> = body.lines().filter_map(|line| line.strip_prefix("$ ")).collect();
    let script = if prompted.is_empty() { body.to_owned() } else { prompted.join("\n") };
    let is_command = match language.to_ascii_lowercase().as_str() {
        "bash" | "sh" | "shell" | "zsh" => !script.is_empty(),
        "" | "console" => is_command(&script),
        _ => false,
    };
    is_command.then_some(script)
}

/// The commands in unfenced text: one script, or a list of commands with nothing else in it.
pub(super) fn bare_commands(text: &str) -> Option<Vec<String>> {
    if is_command(text) {
        return Some(vec![text.to_owned()]);
    }
    let items = text.lines().filter(|line| !line.trim().is_empty()).map(|line| {
        let item = regex!(r"^\s*([-*+]|\d+[.)]|\$)\s+").replace(line, "");
        let item = item.trim();
        let code = item.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
        let item = code.filter(|code| !code.contains('`')).unwrap_or(item);
        is_command(item).then(|| item.to_owned())
    });
    items.collect()
}

/// Whether text that its author marked as a command is a sentence all the same.
pub(super) fn is_plainly_prose(text: &str) -> bool {
    regex!(r"^(MISSING\b|[A-Z][a-z]+:? )").is_match(text) && !text.starts_with("Rscript")
}

fn is_command(text: &str) -> bool {
    let Some(list) = syntax::parse(text).filter(|list| !list.is_empty()) else { return false };
    syntax::calls(&list).iter().all(is_call)
}

fn is_call(call: &Call) -> bool {
    let Some((program, args)) = call.argv().split_first() else { return true };
    let name = program.text.as_str();
    let known = has_word(PROGRAMS, name);
    let is_path = regex!(r"^(\.{0,2}/|\$|~/)|^[\w.-]+/[\w./-]*$").is_match(name)
        && !regex!(r"\.(tsx?|jsx?|rs|go|java|md|json|toml|ya?ml|css|html|txt)$").is_match(name);
    let has_syntax = call.reads_pipe
        || call.argv().len() < call.words.len()
        || args.iter().any(|arg| regex!(r"^--?[A-Za-z]").is_match(&arg.text));
    let is_other_program = has_syntax && regex!(r"^[a-z][\w.+-]*$").is_match(name);
    if !(known || is_path || is_other_program) {
        return false;
    }
    let is_flag = |text: &str| regex!(r"^--?[A-Za-z]").is_match(text);
    let operands = args.iter().filter(|arg| !is_flag(&arg.text));
    // Any word may be printed, searched for, or be the name of a file.
    let free = match name {
        "echo" | "printf" | "[" => usize::MAX,
        "test" if args.iter().any(|arg| is_flag(&arg.text) || arg.text.ends_with('=')) => {
            return !args.iter().any(|arg| matches!(&*arg.text, "passes" | "succeeds" | "should"));
        }
        "test" => return false,
        "grep" | "rg" => 1,
        _ => 0,
    };
    let operands: Vec<&str> =
        operands.skip(free).filter(|arg| !arg.quoted).map(|arg| &*arg.text).collect();
    let is_target = |index: usize, word: &str| word == "all" && index + 1 == operands.len();
    !operands.iter().enumerate().any(|(index, word)| {
        has_word(SENTENCE_WORDS, word) && !is_target(index, word)
            || matches!(*word, "pass" | "succeed") && index + 1 == operands.len()
            || regex!(r"^`|[A-Za-z0-9][.,]$").is_match(word)
    })
}

fn has_word(words: &str, word: &str) -> bool {
    words.split_ascii_whitespace().any(|known| known == word)
}
