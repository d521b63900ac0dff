//! Where each editor or agent CLI keeps its settings, and how it talks to a hook.

use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

/// An editor or an agent CLI.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Client {
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// Cursor.
    Cursor,
}

/// The files of a project, from its top.
pub(crate) struct Files {
    pub servers: &'static str,
    pub hooks: &'static str,
    pub skill: &'static str,
}

/// The names of the events that Forge hooks into.
pub(crate) struct Events {
    pub before_tool: &'static str,
    pub stop: &'static str,
}

impl Client {
    /// All of them.
    pub const ALL: &[Self] = &[Self::Claude, Self::Codex, Self::Gemini, Self::Cursor];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Cursor => "cursor",
        }
    }

    /// What a person must do there before the server and the hooks take effect.
    pub fn next_step(self) -> &'static str {
        match self {
            Self::Claude => "start Claude Code here anew, and approve the project's MCP server",
            Self::Codex => {
                "start Codex here anew, trust the project, and trust its hooks under /hooks"
            }
            Self::Gemini => "start Gemini CLI here anew, and trust the folder",
            Self::Cursor => "reload Cursor, and enable the server in its MCP settings",
        }
    }

    pub(crate) fn files(self) -> Files {
        let (servers, hooks, skill) = match self {
            Self::Claude => (".mcp.json", ".claude/settings.json", ".claude/skills/forge/SKILL.md"),
            Self::Codex => {
                (".codex/config.toml", ".codex/hooks.json", ".codex/skills/forge/SKILL.md")
            }
            Self::Gemini => {
                (".gemini/settings.json", ".gemini/settings.json", ".gemini/skills/forge/SKILL.md")
            }
            Self::Cursor => {
                (".cursor/mcp.json", ".cursor/hooks.json", ".cursor/skills/forge/SKILL.md")
            }
        };
        Files { servers, hooks, skill }
    }

    pub(crate) fn events(self) -> Events {
        let (before_tool, stop) = match self {
            Self::Claude | Self::Codex => ("PreToolUse", "Stop"),
            Self::Gemini => ("BeforeTool", "AfterAgent"),
            Self::Cursor => ("preToolUse", "stop"),
        };
        Events { before_tool, stop }
    }

    pub(crate) fn deny(self, reason: &str) -> Value {
        match self {
            Self::Claude | Self::Codex => json!({"hookSpecificOutput": {
                "hookEventName": self.events().before_tool,
                "permissionDecision": "deny",
                "permissionDecisionReason": reason,
            }}),
            Self::Gemini => json!({"decision": "deny", "reason": reason}),
            Self::Cursor => {
                json!({"permission": "deny", "agent_message": reason, "user_message": reason})
            }
        }
    }

    pub(crate) fn keep_working(self, reason: &str) -> Value {
        match self {
            Self::Cursor => json!({"followup_message": reason}),
            _ => json!({"decision": "block", "reason": reason}),
        }
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
