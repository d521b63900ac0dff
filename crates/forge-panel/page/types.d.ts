// What the server sends. The Rust type of the same name is the source of each.

type Child = Node | string | number | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | null | undefined>;
type Tone = "plain" | "good" | "notable" | "bad" | "busy";

interface Diagnostic {
  message: string;
  hint?: string | null;
}

type TaskStatus =
  | "pending" | "running" | "waiting" | "landed" | "unchanged" | "decomposed" | "pruned" | "escalated";
type Occupation = "agent" | "verify" | "review" | "queue" | "person";

interface Span {
  kind: Occupation;
  attempt: number;
  start: number;
  end: number | null;
  failed: boolean;
}

interface Row {
  id: string;
  name: string;
  status: TaskStatus;
  detail: string;
  attempts: number;
  commit: string | null;
  strength: "verified" | "weaker" | "unverified" | null;
  wave: number | null;
  dependencies: string[];
  halves: string[];
  spans: Span[];
}

type Need =
  | { kind: "approval"; task: string; reasons: string[] }
  | { kind: "question"; task: string | null; id: string; question: string; default: string | null }
  | { kind: "escalation"; task: string | null; trigger: string; failure: string | null; steps: string[] };

interface Entry {
  timestamp: string;
  task: string | null;
  tone: Tone;
  word: string;
  text: string;
}

interface GateReport {
  gate: string;
  status: string;
  note?: string;
  findings?: { rule: string; message: string; file?: string | null; line?: number | null }[];
}

interface Overview {
  repository: string;
  phase: string;
  phases: string[];
  as_of: string;
  status: "not_started" | "running" | "paused" | "timeout" | "escalated" | "completed";
  standing: string;
  reason: string | null;
  delivered: boolean;
  branch: string | null;
  needs: Need[];
  next_steps: string[];
  errors: Diagnostic[];
  notices: string[];
  wait: { until: string; reason: string } | null;
  timeout_at: string | null;
  usage: Record<"input_tokens" | "cached_tokens" | "output_tokens" | "cost_usd", number | null>;
  unpriced: number;
  budget: { tokens: number | null; usd: number | null };
  tasks: Row[];
  length: number;
  resumed: number[];
  critical_path: string[];
  activity: Entry[];
  steering: string[];
  wave_gates: GateReport[];
}

interface Criterion {
  id: string;
  text: string;
  command?: string | null;
}

interface Evidence {
  checks: { origin: unknown; command: string; known_failures?: unknown }[];
  not_checked?: string[];
  gates?: GateReport[];
  reach?: { known?: { symbols: number; files: number; direct: number; tests: number }; unknown?: string };
  receipt?: { tree: string; criteria: (Criterion & { status: string; evidence: string })[] };
}

interface Account {
  words: string;
  usage: string;
  rework: number | null;
  failure: string | null;
  abandoned: string | null;
  repair: string | null;
}

interface Dossier {
  id: string;
  plan: {
    file: string;
    edited: boolean;
    objective: string;
    actions: string[];
    files: string[];
    criteria: Criterion[];
  } | null;
  attempts: Account[];
  logs: { attempt: number; kept: boolean; prompt: string; output: string; verify: string; diff: string } | null;
  evidence: Evidence | null;
  findings: { id: string; severity: string; file?: string; line?: number; issue: string; fate: string; reason?: string }[];
  decisions: string[];
  spent: string;
}

interface Group {
  name: string;
  files: number[];
  cohesion: number | null;
  uses: string[];
}

interface Outline {
  commit: string | null;
  files: string[];
  groups: Group[];
  cycles: { files: string[]; example: string[]; at_load: boolean }[];
}

interface Reach {
  planned: boolean;
  changed: number[];
  direct: number[];
  indirect: number[];
}

interface CodeMap {
  outline: Outline;
  reach: Reach | null;
}

interface Preview {
  title: string;
  facts: string[];
  text: string | null;
  diff: string | null;
  effect: string;
  by: string;
  confirmation: string;
}

/** All that a static file holds. */
interface Filed {
  overview: Overview;
  dossiers: Record<string, Dossier[]>;
  map: Outline | { error: Diagnostic };
  reaches: Record<string, Reach>;
}

/** Where the reader is. It is kept in the address, and what is empty has its default. */
type Place = Record<"phase" | "view" | "task" | "part" | "attempt" | "raw" | "group", string>;
