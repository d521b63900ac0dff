//! Builds a [`Plan`] from front matter, elements and Markdown sections.

use std::ops::Range;
use std::path::Path;

use super::markup::{self, Element, Kind};
use super::{PlanName, distinct, lists, outline};
use crate::text::{dedent, headline, one_line};
use crate::{
    AuthorRoots, Dependency, Diagnostic, Format, FrontMatter, Location, PathPattern, Plan,
    Reference, Step, TaskId, Verify, markdown,
};

const NAME_LENGTH: usize = 72;

pub(super) fn file(path: &Path, text: &str, roots: &AuthorRoots) -> (Vec<Plan>, Vec<Diagnostic>) {
    let Some(name) = PlanName::parse(path) else {
        let fault = Diagnostic::error("this file's name holds no task id")
            .hint("name it like PLAN-3-05.md or 03-05-PLAN.md");
        return (Vec::new(), vec![fault.at(path, 1)]);
    };
    let line_starts = markdown::lines(text).map(|(start, _)| start).collect();
    let mut reader =
        Reader { path, text, line_starts, roots, format: name.format, faults: Vec::new() };
    let mut plans = if name.bare { outline::plans(&mut reader) } else { Vec::new() };
    if plans.is_empty() {
        plans.push(reader.plan(name.id));
    }
    (plans, reader.faults)
}

pub(super) struct Reader<'a> {
    path: &'a Path,
    pub text: &'a str,
    line_starts: Vec<usize>,
    roots: &'a AuthorRoots,
    format: Format,
    faults: Vec<Diagnostic>,
}

impl Reader<'_> {
    fn plan(&mut self, id: TaskId) -> Plan {
        let front = FrontMatter::parse(self.text);
        let mut elements = markup::parse(self.text, true);
        if !elements.iter().any(|e| matches!(e.kind, Kind::Task | Kind::Action)) {
            let fenced = markup::parse(self.text, false);
            if fenced.iter().flat_map(|e| &e.fields).any(|field| field.kind == Kind::Action) {
                elements = fenced;
            }
        }
        let mut plan = self.empty_plan(id, 1);
        self.front_matter(&mut plan, &front);
        // Above its first element, a plan may state its facts as `**Depends on**: 02`.
        let head =
            front.span.end..elements.first().map_or(self.text.len(), |first| first.outer.start);
        if self.format == Format::Gsd && front.span.is_empty() {
            outline::labels(self, &mut plan, head);
        }
        let mut loose = Step { line: 1, ..Step::default() };
        for element in &elements {
            if element.kind == Kind::Task {
                let step = self.step(&mut plan, element);
                plan.steps.push(step);
            } else {
                self.field(&mut plan, &mut loose, element);
            }
        }
        plan.text = self.prompt_text(&elements);
        let title = self.sections(&mut plan, &elements, front.span.end);
        let own_name =
            front.value("name").or(front.value("title")).unwrap_or(&loose.name).to_owned();
        if plan.steps.is_empty() {
            // A GSD plan may be plain Markdown, which is then its own action.
            let body = &self.text[front.span.end..];
            let is_prose = |line: &str| !line.trim().is_empty() && !line.starts_with('#');
            if loose.action.is_empty() && self.format == Format::Gsd && body.lines().any(is_prose) {
                loose.action = body.trim().to_owned();
            }
            plan.steps.push(loose);
        } else {
            plan.files.append(&mut loose.files);
            plan.verification.append(&mut loose.verify);
        }
        plan.files =
            distinct(plan.files.iter().chain(plan.steps.iter().flat_map(|s| &s.files)).cloned());
        plan.name = name(&plan, &own_name, &title);
        for step in plan.steps.iter().filter(|step| step.action.is_empty() && !step.checkpoint) {
            let fault = Diagnostic::error(format!("plan {} has a task with no action", plan.id))
                .hint("say what to do inside <task><action>...</action></task>");
            self.report(fault, step.line);
        }
        plan
    }

    pub(super) fn empty_plan(&self, id: TaskId, line: usize) -> Plan {
        Plan {
            name: String::new(),
            id,
            location: Location { file: self.path.to_owned(), line },
            format: self.format,
            persona: None,
            dependencies: Vec::new(),
            declared_wave: None,
            files: Vec::new(),
            context: Vec::new(),
            objective: String::new(),
            steps: Vec::new(),
            verification: Vec::new(),
            decomposed_from: None,
            split_of: None,
            text: String::new(),
            author_roots: self.roots.clone(),
            confirmed: Vec::new(),
        }
    }

    fn front_matter(&mut self, plan: &mut Plan, front: &FrontMatter) {
        let keys = [
            ("plan", Kind::Plan),
            ("wave", Kind::Wave),
            ("persona", Kind::Persona),
            ("depends_on", Kind::Dependencies),
            ("dependencies", Kind::Dependencies),
            ("dependson", Kind::Dependencies),
            ("depends", Kind::Dependencies),
            ("blocked_by", Kind::Dependencies),
            ("decomposed_from", Kind::DecomposedFrom),
        ];
        for (key, kind) in keys {
            for (line, value) in front.lines(key) {
                self.property(plan, kind, value.trim_matches(['"', '\'']), line);
            }
        }
        // This key also lists requirements, which are no tasks.
        for (line, value) in front.lines("requires") {
            if lists::ids(value, plan.id.phase()).iter().all(Result::is_ok) {
                self.property(plan, Kind::Dependencies, value, line);
            }
        }
        for key in ["files_modified", "files_created", "files_deleted", "files"] {
            for (line, value) in front.lines(key) {
                plan.files.extend(self.paths(value, line));
            }
        }
    }

    fn step(&mut self, plan: &mut Plan, task: &Element) -> Step {
        let checkpoint = regex!(r#"(?i)type\s*=\s*["'“]?checkpoint"#).is_match(task.attributes);
        let mut step = Step { line: self.line(task.outer.start), checkpoint, ..Step::default() };
        for field in &task.fields {
            self.field(plan, &mut step, field);
        }
        self.misspellings(task);
        // A checkpoint has tags of its own for what a person is to check or decide.
        if checkpoint {
            let text =
                regex!(r"</?[\w-]+(?:\s[^<>]*)?>").replace_all(&self.text[task.inner.clone()], " ");
            step.action = one_line(&markup::decode(&text));
        } else if task.fields.is_empty() {
            step.action = dedent(&markup::decode(&self.text[task.inner.clone()]));
        }
        step
    }

    /// An unknown tag is only text, so a misspelt one would lose a check or an order in silence.
    fn misspellings(&mut self, task: &Element) {
        let text = &self.text[task.inner.clone()];
        for tag in regex!(r"</([A-Za-z_]{4,20})>").captures_iter(text).filter_map(|it| it.get(1)) {
            let at = task.inner.start + tag.start();
            let next = task.fields.get(task.fields.partition_point(|it| it.outer.end <= at));
            let meant = markup::nearest(&tag.as_str().to_ascii_lowercase());
            if let Some(meant) = meant.filter(|_| !next.is_some_and(|it| it.outer.contains(&at))) {
                let fault = Diagnostic::warning(format!(
                    "<{}> means nothing in a plan, and is only text for the agent",
                    tag.as_str()
                ));
                self.report(fault.hint(format!("did you mean <{meant}>?")), self.line(at));
            }
        }
    }

    fn field(&mut self, plan: &mut Plan, step: &mut Step, field: &Element) {
        let content = markup::decode(&self.text[field.inner.clone()]);
        let first_line = self.line(field.inner.start);
        let lines = (first_line..).zip(content.lines());
        let append =
            |text: &mut String| *text = format!("{text}\n\n{}", dedent(&content)).trim().to_owned();
        match field.kind {
            Kind::Name => step.name = one_line(&content),
            Kind::Action => append(&mut step.action),
            Kind::Done => append(&mut step.done),
            Kind::Objective => append(&mut plan.objective),
            Kind::Files => lines.for_each(|(line, text)| step.files.extend(self.paths(text, line))),
            Kind::Context => self.context(plan, &content, first_line),
            Kind::Verify => step.verify.extend(self.verify(field.inner.clone())),
            Kind::Automated => step.verify.extend(Verify::automated(&content, first_line)),
            Kind::Verification => plan.verification.extend(self.verify(field.inner.clone())),
            kind => lines.for_each(|(line, text)| self.property(plan, kind, text.trim(), line)),
        }
    }

    /// Reads one line of a value that belongs to the whole plan.
    pub(super) fn property(&mut self, plan: &mut Plan, kind: Kind, value: &str, line: usize) {
        match kind {
            _ if value.is_empty() => {}
            Kind::SplitOf => plan.split_of = Some(super::Fingerprint(value.to_owned())),
            Kind::Persona => plan.persona = Some(value.to_owned()),
            Kind::Wave => match value.split_whitespace().next().map(str::parse) {
                Some(Ok(wave)) => plan.declared_wave = Some(wave),
                _ => self.report(
                    Diagnostic::warning(format!("wave `{value}` is no number and is ignored")),
                    line,
                ),
            },
            Kind::Phase | Kind::Plan => self.check_id(&plan.id, kind, value, line),
            Kind::Dependencies | Kind::DecomposedFrom => {
                for id in lists::ids(value, plan.id.phase()) {
                    match id {
                        Ok(id) if kind == Kind::DecomposedFrom => plan.decomposed_from = Some(id),
                        Ok(id) if plan.dependencies.iter().any(|known| known.id == id) => {}
                        Ok(id) => plan.dependencies.push(Dependency { id, line: Some(line) }),
                        Err(error) => {
                            let fault = Diagnostic::error(format!("plan {}: {error}", plan.id))
                                .hint("list plan numbers or task ids, such as `02, 04` or `3-02`");
                            self.report(fault, line);
                        }
                    }
                }
            }
            _ => {}
        }
    }

    fn check_id(&mut self, id: &TaskId, kind: Kind, value: &str, line: usize) {
        let (what, differs) = match kind {
            Kind::Phase => {
                ("phase", PlanName::phase_of(Path::new(value)).is_some_and(|p| p != *id.phase()))
            }
            _ => ("plan", TaskId::parse_in(value, id.phase()).is_ok_and(|stated| stated != *id)),
        };
        if differs {
            let message =
                format!("the file's name gives the id {id}, but its text says {what} {value}");
            self.report(self.strict_for_forge(message).hint("make the two agree"), line);
        }
    }

    pub(super) fn paths(&mut self, text: &str, line: usize) -> Vec<PathPattern> {
        let mut found = Vec::new();
        for path in lists::paths(text) {
            match self.roots.relative(&path).parse() {
                Ok(path) => found.push(path),
                Err(error) => self.report(
                    Diagnostic::error(format!("{error}"))
                        .hint("list files from the repository's root"),
                    line,
                ),
            }
        }
        found
    }

    fn context(&mut self, plan: &mut Plan, content: &str, first_line: usize) {
        // GSD marks each reference with `@`, and pastes code and notes around them.
        let is_marked = |text: &str| text.trim_start_matches([' ', '\t', '-']).starts_with('@');
        let only_marked = self.format == Format::Gsd && content.lines().any(is_marked);
        let fences = markdown::fences(content);
        for (line, (start, text)) in (first_line..).zip(markdown::lines(content)) {
            if text.trim_start().starts_with("<interfaces") {
                break;
            }
            if markdown::in_fence(&fences, start) || only_marked && !is_marked(text) {
                continue;
            }
            for item in lists::references(text) {
                let (path, section) =
                    item.split_once('#').map_or((&*item, None), |(p, s)| (p, Some(s)));
                let section = section.filter(|section| !section.is_empty()).map(str::to_owned);
                match self.roots.relative(path).parse().map(|path| Reference { path, section }) {
                    Ok(reference) if path.is_empty() || plan.context.contains(&reference) => {}
                    Ok(reference) => plan.context.push(reference),
                    Err(error) => {
                        let hint =
                            "context can only come from the repository; copy the file into it";
                        self.report(
                            self.strict_for_forge(format!("context {error}")).hint(hint),
                            line,
                        );
                    }
                }
            }
        }
    }

    pub(super) fn verify(&self, span: Range<usize>) -> Vec<Verify> {
        let (raw, line) = (&self.text[span.clone()], self.line(span.start));
        let automated = regex!(
            r"(?is)<(?:automated|command)>((?:<!\[CDATA\[.*?\]\]>|.)*?)(?:</(?:automated|command)>|\z)"
        );
        let manual = regex!(r"(?i)</?(manual|human|human-check|sampling_rate|expected)>");
        let rest = automated.replace_all(raw, "");
        let rest = regex!(r"(?s)(?m:^[ \t]*)<!--.*?-->").replace_all(&rest, "");
        if !automated.is_match(raw) && !manual.is_match(raw) {
            return Verify::classify(&markup::decode(&rest), line);
        }
        let commands = automated.captures_iter(raw).filter_map(|found| found.get(1));
        let commands = commands.flat_map(|command| {
            Verify::automated(
                &markup::decode(command.as_str()),
                self.line(span.start + command.start()),
            )
        });
        let text = dedent(&markup::decode(&manual.replace_all(&rest, "")));
        commands.chain((!text.is_empty()).then_some(Verify::Prose { text, line })).collect()
    }

    /// Reads `## Objective` and `## Verification` outside the elements, and returns the title.
    fn sections(&mut self, plan: &mut Plan, elements: &[Element], body_start: usize) -> String {
        let mut title = String::new();
        for heading in markdown::headings(self.text) {
            let next = elements.get(elements.partition_point(|e| e.outer.end <= heading.start));
            if next.is_some_and(|element| element.outer.contains(&heading.start)) {
                continue;
            }
            let end = next.map_or(heading.body.end, |e| e.outer.start.min(heading.body.end));
            let body = heading.body.start..end.max(heading.body.start);
            match heading.title.to_lowercase().trim_end_matches(':') {
                "verification" | "verify" if heading.start >= body_start => {
                    plan.verification.extend(self.verify(body));
                }
                "objective" | "goal" if plan.objective.is_empty() => {
                    plan.objective = dedent(&self.text[body])
                }
                _ if heading.level == 1 && title.is_empty() => title = heading.title.to_owned(),
                _ => {}
            }
        }
        // Where the plan has an `<objective>`, a title is decoration.
        if elements.iter().any(|element| element.kind == Kind::Objective) {
            String::new()
        } else {
            title
        }
    }

    fn prompt_text(&self, elements: &[Element]) -> String {
        let mut text = String::new();
        let mut copied = 0;
        for element in elements.iter().flat_map(|e| {
            if e.kind == Kind::Task { &e.fields[..] } else { std::slice::from_ref(e) }
        }) {
            let left_out = element.kind == Kind::ExecutionContext;
            let span = if left_out { &element.outer } else { &element.inner };
            text.push_str(&self.text[copied..span.start]);
            if !left_out {
                text.push_str(&markup::decode(&self.text[span.clone()]));
            }
            copied = span.end;
        }
        (text + &self.text[copied..]).trim().to_owned()
    }

    /// GSD plans run unchanged, so what is an error in Forge's own format only warns there.
    fn strict_for_forge(&self, message: String) -> Diagnostic {
        match self.format {
            Format::Forge => Diagnostic::error(message),
            Format::Gsd => Diagnostic::warning(message),
        }
    }

    pub(super) fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset).max(1)
    }

    fn report(&mut self, fault: Diagnostic, line: usize) {
        self.faults.push(fault.at(self.path, line));
    }
}

fn name(plan: &Plan, own_name: &str, title: &str) -> String {
    let (step_name, action) =
        plan.steps.first().map_or(("", ""), |step| (&step.name, &step.action));
    let label = regex!(r"(?i)^(plan|task)( [0-9][\w.-]*)?(:| [—–-]) +");
    let (step_name, title) = (label.replace(step_name, ""), label.replace(title, ""));
    let goal = plan.objective.split("\n\n").next().unwrap_or_default().replace('\n', " ");
    let goal = goal.split(". ").next().unwrap_or_default().trim_end_matches('.');
    let candidates = match plan.format {
        Format::Gsd if plan.decomposed_from.is_none() => {
            [own_name, &title, goal, &step_name, action]
        }
        _ => [own_name, &step_name, goal, action, ""],
    };
    let found = candidates.into_iter().find(|name| !name.trim().is_empty());
    found.map_or_else(|| format!("Plan {}", plan.id), |name| headline(name, NAME_LENGTH))
}
