//! Texts of each shape that is refused, drawn from a seed.

use fastrand::Rng;

/// `each` texts of every shape.
pub(crate) fn refused(seed: u64, each: usize) -> Vec<String> {
    let rng = &mut Rng::with_seed(seed);
    let shapes: [fn(&mut Rng) -> String; 12] = [
        |_| String::new(),
        |rng| drawn(rng, "qxyzé-", 201..400),
        |rng| joined(rng, &[" ", "\t", "\n", "\r", "\u{a0}", "\u{2028}", "\u{3000}"]),
        |rng| joined(rng, &["\u{1}", "\u{1b}", "\u{7f}", "\u{85}", "\u{200b}", "\u{202e}"]),
        |rng| joined(rng, &["/", "\\", "%2F", "\u{ff0f}"]),
        |rng| {
            word(rng)
                + pick(
                    rng,
                    &[".md", ".RS", ".c", ".mp3", ".7z", ".tar.gz", ".py:12", ".properties"],
                )
        },
        |rng| {
            pick(rng, &["https://", "www.", "mailto:", "data:", "HTTP:", "x-app://"]).to_owned()
                + &word(rng)
        },
        |rng| joined(rng, &["@"]) + pick(rng, &["", ".org"]),
        |rng| drawn(rng, "0123456789abcdef", 7..65),
        |rng| format!("{}-{}", word(rng), drawn(rng, "0123456789abcdef", 40..41)),
        |rng| {
            let prefix = pick(rng, &["ghp_", "sk-", "glpat-", "xoxb-", "npm_", "AKIA", "sk_live_"]);
            prefix.to_owned() + &drawn(rng, BASE62, 16..60)
        },
        |rng| drawn(rng, BASE62, 32..65),
    ];
    (0..each).flat_map(|_| shapes).map(|shape| shape(rng)).collect()
}

const BASE62: &str = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

fn drawn(rng: &mut Rng, alphabet: &str, length: std::ops::Range<usize>) -> String {
    let alphabet: Vec<char> = alphabet.chars().collect();
    (0..rng.usize(length)).map(|_| alphabet[rng.usize(..alphabet.len())]).collect()
}

/// No message holds one by chance.
fn word(rng: &mut Rng) -> String {
    drawn(rng, "qxzjkv", 5..9)
}

fn joined(rng: &mut Rng, marks: &[&'static str]) -> String {
    word(rng) + pick(rng, marks) + &word(rng)
}

fn pick(rng: &mut Rng, options: &[&'static str]) -> &'static str {
    options[rng.usize(..options.len())]
}
