//! Reads the JSON lines that an agent CLI prints.

mod claude;
mod codex;
mod gemini;
mod opencode;

use std::io::BufRead;

use forge_core::Usage;
use jiff::Timestamp;
use serde::de::DeserializeOwned;

use crate::{Kind, Trouble, TroubleKind};

/// A longer line is a tool's output, and none of the events that matter here.
const LINE_LIMIT: usize = 2 << 20;

/// What a stream has said so far.
#[derive(Debug, Default)]
pub(crate) struct Transcript {
    pub text: String,
    pub usage: Usage,
    pub trouble: Option<Trouble>,
    /// Whether its last event was its final one.
    pub is_concluded: bool,
    /// What a silence from here on would mean: the CLI is waiting to call the model again.
    pub stall: Option<Trouble>,
    /// When the usage limit that it has hit will pass.
    reset: Option<Timestamp>,
    /// The last message whose tokens were counted.
    counted: String,
}

/// Turns output into a transcript as it comes, in bounded memory.
pub(crate) struct Reader {
    kind: Kind,
    line: Vec<u8>,
    pub transcript: Transcript,
}

/// One line of a CLI's output.
trait Line: DeserializeOwned {
    fn apply(self, transcript: &mut Transcript);
}

impl Reader {
    pub(crate) fn new(kind: Kind) -> Self {
        let stall = (kind == Kind::OpenCode).then(opencode::no_answer);
        Self { kind, line: Vec::new(), transcript: Transcript { stall, ..Transcript::default() } }
    }

    pub(crate) fn push(&mut self, mut bytes: &[u8]) {
        while self.kind != Kind::Command && !bytes.is_empty() {
            // Reading from a slice cannot fail.
            let _ = bytes.read_until(b'\n', &mut self.line);
            if self.line.ends_with(b"\n") {
                self.end_line();
            }
            self.line.truncate(LINE_LIMIT);
        }
    }

    /// Lines of any other shape are skipped, since the CLIs add event types often.
    pub(crate) fn end_line(&mut self) {
        fn apply<L: Line>(line: &[u8], transcript: &mut Transcript) {
            serde_json::from_slice::<L>(line).into_iter().for_each(|line| line.apply(transcript));
        }
        let (line, transcript) = (self.line.trim_ascii_start(), &mut self.transcript);
        match self.kind {
            _ if !line.starts_with(b"{") || line.len() >= LINE_LIMIT => {}
            Kind::Claude => apply::<claude::Event>(line, transcript),
            Kind::Codex => apply::<codex::Event>(line, transcript),
            Kind::Gemini => apply::<gemini::Event>(line, transcript),
            Kind::OpenCode => apply::<opencode::Event>(line, transcript),
            Kind::Command => {}
        }
        self.line.clear();
    }
}

impl Transcript {
    fn go_on(&mut self) {
        (self.is_concluded, self.stall) = (false, None);
    }

    fn conclude(&mut self, trouble: Option<Trouble>) {
        (self.is_concluded, self.stall, self.trouble) = (true, None, trouble);
        if let Some((trouble, reset)) = self.trouble.as_mut().zip(self.reset.take())
            && matches!(trouble.kind, TroubleKind::Unavailable | TroubleKind::Other)
        {
            (trouble.kind, trouble.reset) = (TroubleKind::Unavailable, Some(reset));
        }
    }

    /// Notes that the CLI is retrying by itself.
    fn retry(&mut self, trouble: Trouble) {
        self.stall = Some(trouble).filter(|trouble| trouble.kind != TroubleKind::Other);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn transcript(kind: Kind, events: &[Value]) -> Transcript {
        let lines: String = events.iter().map(|event| format!("{event}\nnot json\n")).collect();
        let mut reader = Reader::new(kind);
        lines.as_bytes().chunks(5).for_each(|chunk| reader.push(chunk));
        reader.transcript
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
            let usage = Usage::new(Some(100), Some(30), Some(10), cost_usd);
            assert_eq!(
                (read.text.as_str(), read.usage, read.trouble),
                ("All set.", usage, None),
                "{kind}"
            );
        }
    }

    #[test]
    fn claude_counts_each_message_once_until_its_result_gives_the_total() {
        let said = |id| json!({"type": "assistant", "message": {"id": id, "usage": {"input_tokens": 10, "output_tokens": 1}}});
        let mut events = vec![said("a"), said("a"), said("b")];
        assert_eq!(transcript(Kind::Claude, &events).usage.tokens(), Some(22));
        events.push(json!({"type": "result", "usage": {"input_tokens": 20, "output_tokens": 9}}));
        assert_eq!(transcript(Kind::Claude, &events).usage.tokens(), Some(29));
    }

    #[test]
    fn a_usage_limit_gives_its_reset_only_once_it_is_hit() {
        let failed =
            json!({"type": "result", "is_error": true, "api_error_status": 429, "result": "Limit"});
        for (status, reset) in [("rejected", Some(2_000_000_000)), ("allowed_warning", None)] {
            let limit = json!({"type": "rate_limit_event", "rate_limit_info": {"status": status, "resetsAt": 2_000_000_000}});
            let trouble = transcript(Kind::Claude, &[limit, failed.clone()]).trouble.unwrap();
            assert_eq!(trouble.reset.map(Timestamp::as_second), reset);
        }
    }

    #[test]
    fn silence_is_a_rate_limit_only_while_the_cli_waits_for_the_model() {
        let retry = json!({"type": "error", "message": "Reconnecting (last status: 429 Too Many Requests)"});
        for (kind, events, is_stalled) in [
            (Kind::Codex, vec![retry.clone()], true),
            (Kind::Codex, vec![retry, json!({"type": "item.started"})], false),
            (Kind::OpenCode, vec![], true),
            (Kind::OpenCode, vec![json!({"type": "step_start"})], false),
            (Kind::Claude, vec![json!({"type": "system", "subtype": "init"})], false),
            (
                Kind::Claude,
                vec![json!({"type": "system", "subtype": "api_retry", "error_status": 529})],
                true,
            ),
        ] {
            assert_eq!(transcript(kind, &events).stall.is_some(), is_stalled, "{kind} {events:?}");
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
