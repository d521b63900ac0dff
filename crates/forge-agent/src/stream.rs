//! Reads the JSON lines that an agent CLI prints.

mod claude;
mod codex;
mod gemini;
mod opencode;

use std::io::{self, BufRead, Read};

use forge_core::Usage;
use serde::de::DeserializeOwned;

use crate::{Kind, Trouble};

/// A longer line is a tool's output, and none of the events that matter here.
const LINE_LIMIT: u64 = 4 * 1024 * 1024;

/// What a stream has said so far.
#[derive(Debug, Default)]
pub(crate) struct Transcript {
    pub text: String,
    pub usage: Usage,
    pub trouble: Option<Trouble>,
}

/// One line of a CLI's output.
trait Line: DeserializeOwned {
    fn apply(self, transcript: &mut Transcript);
}

pub(crate) fn read(kind: Kind, output: impl BufRead) -> io::Result<Transcript> {
    match kind {
        Kind::Claude => fold::<claude::Event>(output),
        Kind::Codex => fold::<codex::Event>(output),
        Kind::Gemini => fold::<gemini::Event>(output),
        Kind::OpenCode => fold::<opencode::Event>(output),
        Kind::Command => Ok(Transcript::default()),
    }
}

/// Lines of any other shape are skipped, since the CLIs add event types often.
fn fold<L: Line>(mut output: impl BufRead) -> io::Result<Transcript> {
    let mut transcript = Transcript::default();
    let mut line = Vec::new();
    while (&mut output).take(LINE_LIMIT).read_until(b'\n', &mut line)? > 0 {
        if let Ok(event) = serde_json::from_slice::<L>(&line) {
            event.apply(&mut transcript);
        }
        line.clear();
    }
    Ok(transcript)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::TroubleKind;

    fn transcript(kind: Kind, events: &[Value]) -> Transcript {
        let lines: String = events.iter().map(|event| format!("{event}\nnot json\n")).collect();
        read(kind, lines.as_bytes()).unwrap()
    }

    #[test]
    fn each_cli_gives_its_final_text_and_comparable_token_counts() {
        let step = json!({"type": "step_finish", "part": {"cost": 0.25, "tokens":
            {"input": 30, "output": 4, "reasoning": 1, "cache": {"read": 15, "write": 5}}}});
        let said = |role, text| json!({"type": "message", "role": role, "content": text});
        let streams = [
            (
                Kind::Claude,
                Some(0.5),
                vec![
                    json!({"type": "result", "is_error": false, "result": "All set.", "total_cost_usd": 0.5,
                "usage": {"input_tokens": 60, "cache_read_input_tokens": 30, "cache_creation_input_tokens": 10, "output_tokens": 10}}),
                ],
            ),
            (
                Kind::Codex,
                None,
                vec![
                    json!({"type": "error", "message": "Reconnecting"}),
                    json!({"type": "item.completed", "item": {"type": "agent_message", "text": "All set."}}),
                    json!({"type": "item.completed", "item": {"type": "reasoning", "text": "hm"}}),
                    json!({"type": "turn.completed", "usage": {"input_tokens": 100, "cached_input_tokens": 30, "output_tokens": 10}}),
                ],
            ),
            (
                Kind::Gemini,
                None,
                vec![
                    said("user", "Do it"),
                    said("assistant", "Looking."),
                    json!({"type": "tool_use"}),
                    said("assistant", "All "),
                    said("assistant", "set."),
                    json!({"type": "result", "status": "success", "stats": {"total_tokens": 110, "input_tokens": 100, "cached": 30, "output_tokens": 8}}),
                ],
            ),
            (
                Kind::OpenCode,
                Some(0.5),
                vec![step.clone(), json!({"type": "text", "part": {"text": "All set."}}), step],
            ),
        ];
        for (kind, cost_usd, events) in streams {
            let read = transcript(kind, &events);
            let usage = Usage {
                input_tokens: Some(100),
                cached_tokens: Some(30),
                output_tokens: Some(10),
                cost_usd,
            };
            assert_eq!(
                (read.text.as_str(), read.usage, read.trouble),
                ("All set.", usage, None),
                "{kind}"
            );
        }
    }

    #[test]
    fn errors_are_told_apart() {
        let claude = |status: u64, text| json!({"type": "result", "subtype": "success", "is_error": true, "api_error_status": status, "result": text});
        for (kind, event, expected) in [
            (Kind::Claude, claude(401, "No."), TroubleKind::Unauthorized),
            (Kind::Claude, claude(400, "Credit balance is too low"), TroubleKind::NoCredit),
            (
                Kind::Claude,
                json!({"type": "result", "is_error": true, "errors": ["Out of turns"]}),
                TroubleKind::Other,
            ),
            (
                Kind::Codex,
                json!({"type": "turn.failed", "error": {"message": "last status: 429 Too Many Requests"}}),
                TroubleKind::Unavailable,
            ),
            (
                Kind::Gemini,
                json!({"type": "result", "status": "error", "error": {"message": "Over quota; try another /auth method"}}),
                TroubleKind::Unavailable,
            ),
            (
                Kind::OpenCode,
                json!({"type": "error", "error": {"name": "ContextOverflowError", "data": {}}}),
                TroubleKind::ContextOverflow,
            ),
        ] {
            assert_eq!(
                transcript(kind, std::slice::from_ref(&event)).trouble.map(|t| t.kind),
                Some(expected),
                "{event}"
            );
        }
    }
}
