use forge_redact::Redactor;

use super::*;

fn count(config: &str, path: &str, text: &str) -> usize {
    scan_at(&Rules::with_gitleaks(config).unwrap(), path, text).len()
}

#[test]
fn an_extra_rule_honours_its_group_entropy_keywords_and_path() {
    let config = "[[rules]]\nid = 'acme'\nregex = '(id)=(\\w+)'\nsecretGroup = 2\nentropy = 2\n\
                  keywords = ['acme']\npath = '\\.cfg$'";
    assert_eq!(count(config, "a.cfg", "ACME id=abcdef"), 1);
    assert_eq!(count(config, "a.cfg", "ACME id=aaaaab"), 0);
    assert_eq!(count(config, "a.cfg", "id=abcdef"), 0);
    assert_eq!(count(config, "a.txt", "ACME id=abcdef"), 0);
    assert_eq!(
        Redactor::new(&Rules::with_gitleaks(config).unwrap()).redact("acme id=abcdef"),
        "acme id=[REDACTED]"
    );
}

#[test]
fn a_rule_with_only_a_path_finds_the_file() {
    let config = "[[rules]]\nid = 'store'\npath = '\\.p12$'";
    assert_eq!((count(config, "a.p12", ""), count(config, "a.txt", "")), (1, 0));
}

#[test]
fn allowlists_excuse_only_what_they_name() {
    let text = format!("API_TOKEN={} # fixture", token(1));
    let stopword = format!("[allowlist]\nstopwords = ['{}']", random(1, 8));
    let cases = [
        ("[allowlist]\npaths = ['^tests/']", 0),
        ("[allowlist]\npaths = ['^src/']", 1),
        ("[allowlist]", 1),
        ("[AllowList]\nRegexes = ['fixture']\nRegexTarget = 'line'", 0),
        ("[[Rules]]\nID = 'github-pat'\n[[Rules.Allowlists]]\nPATHS = ['.']", 0),
        ("[allowlist]\nfiles = ['^a.env$']\npaths = ['^src/']", 0),
        ("[allowlist]\nfiles = ['^tests/']", 0),
        ("[allowlist]\nfiles = ['^b.env$']", 1),
        ("[[allowlists]]\ncommits = ['abc123']", 0),
        ("[allowlist]\nregexes = ['^ghp_']", 0),
        ("[allowlist]\nregexes = ['fixture']", 1),
        ("[allowlist]\nregexes = ['fixture']\nregexTarget = 'line'", 0),
        (&stopword, 0),
        ("[[allowlists]]\npaths = ['^tests/']\ncommits = ['def']", 0),
        ("[[allowlists]]\ncondition = 'AND'\npaths = ['^tests/']\ncommits = ['def']", 1),
        ("[[allowlists]]\ntargetRules = ['jwt']\npaths = ['.']", 1),
        ("[[allowlists]]\ntargetRules = ['github-pat']\npaths = ['.']", 0),
        ("[[rules]]\nid = 'github-pat'\n[rules.allowlist]\npaths = ['.']", 0),
        ("[[rules]]\nid = 'jwt'\n[[rules.allowlists]]\npaths = ['.']", 1),
        ("[extend]\nuseDefault = true\ndisabledRules = ['github-pat']", 0),
    ];
    for (config, expected) in cases {
        assert_eq!(count(config, "./tests/a.env", &text), expected, "{config}");
    }
}

#[test]
fn neither_a_path_nor_a_comment_switches_masking_off() {
    let text = format!("{} # gitleaks:allow", token(1));
    assert_eq!(scan(&text).len(), 1);
    assert_eq!(
        scan_at(&Rules::builtin().honouring_inline_allows(), "a", format!("{text}\n{}", token(2)))
            [0]
        .line,
        2
    );
    let rules =
        Rules::with_gitleaks("[allowlist]\npaths = ['.*']").unwrap().honouring_inline_allows();
    assert_eq!(Redactor::new(&rules).redact(&text), "[REDACTED] # gitleaks:allow");
}

#[test]
fn patterns_mean_what_they_mean_in_go() {
    let cases = [
        (r"\Qa.b\E", "a.b"),
        (r"${\w+}|x{{y}}", "x{{y}}"),
        (r"^[\w-.]{3}$", "a-."),
        (r"^[[a&&~~]+$", "[&~"),
        (r"\<k\>", "<k>"),
        (r"^[[:alpha:]]\p{Greek}[é]$", "aλé"),
        (r"(?P<v>\101\x{42})", "AB"),
    ];
    for (pattern, text) in cases {
        let config = format!("[[rules]]\nid = 'go'\nregex = '{pattern}'");
        assert_eq!((count(&config, "a", text), count(&config, "a", "a b")), (1, 0), "{pattern}");
    }
}

#[test]
fn what_cannot_be_honoured_is_an_error_with_a_line() {
    let cases = [
        ("[extend]\npath = 'base.toml'", "extend.path"),
        ("[allowlist]\nregexes = ['(']", "unclosed group"),
        ("[allowlist]\nfolders = ['a']", "unknown field `folders`"),
        ("[allowlist]\nRegexes = ['(']", "unclosed group"),
        ("\nallowlist = { paths = [], Paths = [] }", "another letter case"),
        ("[allowlist]\ncondition = 'XOR'", "XOR"),
        ("[[rules]]\nid = 'a'", "no `regex`"),
        ("[[rules]]\nid = 'a'\nregex = 'a'\nsecretGroup = 1", "secretGroup"),
    ];
    for (config, expected) in cases {
        let error = Rules::with_gitleaks(config).unwrap_err();
        assert!(error.to_string().contains(expected) && error.line == Some(2), "{error:?}");
    }
}

const CONFIG: &str = r#"title = "café"
[extend]
disabledRules = ["jwt"]
[[rules]]
id = "acme"
regex = '''(?i)\Qacme\E_([[:alpha:]\w-]{4,8})\p{^Greek}?'''
secretGroup = 1
keywords = ["acme"]
[[rules.allowlists]]
regexTarget = "line"
regexes = ['''
fixture''']
"#;

#[test]
fn a_file_that_windows_saved_gives_the_same_rules() {
    for config in [CONFIG.to_owned(), format!("\u{feff}{}", CONFIG.replace('\n', "\r\n"))] {
        assert_eq!(count(&config, "a", "acme_abcd .\nacme_efgh fixture"), 1);
    }
}

#[test]
fn a_file_is_refused_past_its_size_or_its_depth() {
    let refusal = |config: &str| Rules::with_gitleaks(config).unwrap_err().to_string();
    let comment = "#".repeat(Rules::MOST_CONFIG_BYTES);
    assert!(Rules::with_gitleaks(&comment).is_ok());
    assert_eq!(refusal(&(comment + "#")), "it is over 1 MiB");
    let nested = |depth| format!("x = {}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(refusal(&nested(80)).contains("unknown field"));
    for deep in [nested(81), nested(100_000), format!("{}x = 1", "x.".repeat(100_000))] {
        assert!(refusal(&deep).contains("recurs"), "{}", refusal(&deep));
    }
}

#[test]
fn no_mangled_file_makes_the_reader_or_its_rules_panic() {
    let mut rng = fastrand::Rng::with_seed(5);
    let pieces: Vec<_> = r#" [ ] { } ( ) \ \Q \p{ [: ^ - * | é ' " = . 0 99"#.split(' ').collect();
    for _ in 0..600 {
        let mut mangled = CONFIG.to_owned();
        for _ in 0..rng.usize(1..3) {
            let start = mangled.floor_char_boundary(rng.usize(..=mangled.len()));
            let end = mangled.floor_char_boundary(start + rng.usize(..4));
            mangled.replace_range(start..end, pieces[rng.usize(..pieces.len())]);
        }
        if let Ok(rules) = Rules::with_gitleaks(&mangled) {
            scan_at(&rules, "a", "é acme_abcdé\\n\n");
            Redactor::new(&rules).with_dotenv(&mangled).redact("é acme_abcdé\\n\n");
        }
    }
}
