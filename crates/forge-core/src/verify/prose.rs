//! Tells commands from sentences, including sentences that start like one: `cargo test passes`.

use super::syntax::{self, Call};
use super::tokens::Word;

/// Programs that start a command even with nothing but plain words after them.
const PROGRAMS: &str = ": . [ ansible-lint awk bash bats bazel biome black bun bundle bunx cabal \
    cargo cat cc cd clang cmake cmp composer ctest curl dart deno diff docker dotnet echo eslint \
    exit export false find flake8 flutter g++ gcc git go gofmt golangci-lint gradle grep hatch head \
    helm java javac jest jq just kill kubectl ls make meson mix mkdir mkdocs mocha mvn mypy ng ninja \
    node nox npm npx nx pdm perl php phpunit pip pip3 pipenv playwright pnpm poetry pre-commit \
    prettier printf pylint pyright pytest python python3 rails rake rg rm rspec rubocop ruby ruff \
    rustc sbt sed set sh shellcheck sleep source stack swift tail terraform test timeout touch tox \
    true tsc turbo uv vite vitest wait wc which xcodebuild yarn zig";

/// Words that say how a command should turn out.
const VERDICTS: &str = "passes pass passing succeeds succeed fails green works compiles completes \
    successfully cleanly should must";

/// Other words that report an outcome or join a sentence, and that commands rarely take.
const SENTENCE_WORDS: &str = "the an is are was be shall will sure that which when then and or \
    with without no not all to of in for it its has have does correctly manually still nothing \
    empty shows returns responds prints exits builds runs launches starts displays contains exists \
    produces gives finds confirms imports defines — – → -> => ✓";

/// Verbs that are also common names of folders and tests, so they only count before another word.
const AMBIGUOUS: &str = "reports lists outputs matches";

/// Whether the field is blank or only says that there is nothing to run.
pub(super) fn says_nothing(text: &str) -> bool {
    regex!(r"(?i)^(none|n/?a|tbd|todo|-*)\.?$").is_match(text)
}

/// Whether a search is meant to find nothing, so that its exit status would be read backwards.
pub(super) fn expects_no_match(script: &str, words_around: &str) -> bool {
    let expectation = regex!(
        r"(?i)\b(should|must|expect\w*|returns?|finds?|prints?)\b[^.\n]{0,20}\b(nothing|empty|(no|zero|0) (output|match|result|hit|line))"
    );
    let bare_search = regex!(r"(?m)^\s*(grep|rg|git grep) [^|&;\n]*$");
    let comments =
        script.lines().filter_map(|line| line.split_once("# ")).map(|(_, comment)| comment);
    bare_search.is_match(script)
        && comments.chain([words_around]).any(|words| expectation.is_match(words))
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
    let declines = regex!(
        r"(?i)^(missing|n/a|na|none|no|not|skip|skipped|todo|tbd|manual|manually)([\s:,.—–-]|$)"
    );
    let is_capitalised = regex!(r"^[A-Z][a-z]+:? ").is_match(text) && !text.starts_with("Rscript");
    let ends_in_verdict =
        regex!(r#"^[^\n'"|&;]+ (passes|succeeds)\.?$"#).is_match(text) && !text.starts_with("echo");
    declines.is_match(text) || is_capitalised || ends_in_verdict || expects_no_match(text, "")
}

fn is_command(text: &str) -> bool {
    let Some(list) = syntax::parse(text).filter(|list| !list.is_empty()) else { return false };
    let calls = syntax::calls(&list);
    // Nobody writes `&&` in a sentence, so beside one any program's name will do.
    let is_joined = list.iter().any(|statement| statement.pipelines.len() > 1);
    calls.iter().all(|call| starts_like_a_command(call, is_joined) && !reads_like_a_sentence(call))
        && !expects_no_match(text, "")
}

fn starts_like_a_command(call: &Call, is_joined: bool) -> bool {
    let Some((program, args)) = call.argv().split_first() else { return true };
    let name = program.text.as_str();
    let has_syntax = is_joined
        || call.reads_pipe
        || call.argv().len() < call.words.len()
        || args.iter().any(is_flag);
    let is_executable =
        regex!(r"^(\.{1,2}/|\$|~/|/[\w.-]+/)|(^|/)(bin|scripts?|tools)/|\.(ba)?sh$").is_match(name);
    let is_path = regex!(r"^[\w.-]+/[\w./-]*$").is_match(name)
        && !regex!(r"\.(tsx?|jsx?|rs|go|java|md|json|toml|ya?ml|css|html|txt)$").is_match(name);
    has_word(PROGRAMS, name)
        || is_executable && !name.contains('`')
        || is_path && (has_syntax || args.is_empty())
        || has_syntax && regex!(r"^[a-z][\w.+-]*$").is_match(name)
}

fn reads_like_a_sentence(call: &Call) -> bool {
    let Some((program, args)) = call.argv().split_first() else { return false };
    let operands: Vec<&Word> = args.iter().filter(|arg| !is_flag(arg)).collect();
    let plain = |skip: usize| {
        operands
            .iter()
            .skip(skip)
            .filter(|arg| !arg.quoted)
            .map(|arg| arg.text.as_str())
            .collect::<Vec<_>>()
    };
    // Any word may be printed, searched for, or be the name of a file.
    let words = match program.text.as_str() {
        "echo" | "printf" | "[" => return false,
        "test" if args.iter().any(|arg| is_flag(arg) || arg.text.ends_with('=')) => {
            return plain(1).iter().any(|word| has_word(VERDICTS, word));
        }
        "test" => return true,
        "git" if matches!(plain(0)[..], ["status" | "diff", "clean"]) => return true,
        "grep" | "rg" => plain(1),
        _ => plain(0),
    };
    words.iter().enumerate().any(|(index, word)| {
        let is_last = index + 1 == words.len();
        let is_target = *word == "all" && (is_last || program.text == "make");
        has_word(VERDICTS, word)
            || has_word(SENTENCE_WORDS, word) && !is_target
            || has_word(AMBIGUOUS, word) && !is_last
            || regex!(r"^`|[A-Za-z0-9][.,]$").is_match(word)
    })
}

fn is_flag(word: &Word) -> bool {
    regex!(r"^--?[A-Za-z]").is_match(&word.text)
}

fn has_word(words: &str, word: &str) -> bool {
    words.split_ascii_whitespace().any(|known| known == word)
}
