//! SARIF 2.1.0: a scanner's critical findings in, and a gate's findings out.

use std::collections::HashMap;

use forge_core::Finding;
use serde::Serialize;
use serde_json::{Value, json};

use crate::document::whole_number;
use crate::tally::Tally;
use crate::{Document, Unreadable};

/// Where GitHub's code scanning starts to call a `security-severity` critical.
const CRITICAL: f64 = 9.0;

/// How grave a finding is, in SARIF's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Level {
    /// It fails its gate.
    Error,
    /// It is only reported.
    Note,
}

/// The results of a report that are critical and not suppressed: those whose `security-severity` is
/// 9 or more or, where they have none, whose level is `error`.
pub fn critical(report: &str) -> Result<Vec<Finding>, Unreadable> {
    let refuse = |why: &str| Document::Sarif.refuse(why);
    let report = Document::Sarif.json(report)?;
    let runs = report["runs"]
        .as_array()
        .filter(|runs| !runs.is_empty())
        .ok_or_else(|| refuse("it has no runs"))?;
    let mut findings = Vec::new();
    for run in runs {
        if items(&run["invocations"]).any(|invocation| invocation["executionSuccessful"] == false) {
            return Err(refuse("the scanner says that it failed"));
        }
        let results = run["results"].as_array().ok_or_else(|| refuse("a run has no results"))?;
        let components =
            [&run["tool"]["driver"]].into_iter().chain(items(&run["tool"]["extensions"]));
        let rules: HashMap<&str, &Value> = components
            .flat_map(|part| items(&part["rules"]))
            .filter_map(|rule| Some((rule["id"].as_str()?, rule)))
            .collect();
        for result in results.iter().filter(|result| stands(result)) {
            let id = result["ruleId"].as_str().or(result["rule"]["id"].as_str());
            let indexed =
                whole_number(&result["ruleIndex"]).map(|at| &run["tool"]["driver"]["rules"][at]);
            let rule = id.and_then(|id| rules.get(id).copied()).or(indexed).unwrap_or(&Value::Null);
            findings.extend(
                is_critical(result, rule).then(|| finding(result, id.or(rule["id"].as_str()))),
            );
        }
    }
    Ok(findings)
}

/// Those of `after` that `before` does not have. Lines shift, so they are not compared.
pub fn new_since(before: &[Finding], mut after: Vec<Finding>) -> Vec<Finding> {
    let key =
        |finding: &Finding| (finding.rule.clone(), finding.file.clone(), finding.message.clone());
    let mut known = Tally::of(before.iter().map(key));
    after.retain(|finding| !known.take(&key(finding)));
    after
}

/// A report of those `findings` that are about a file.
pub fn write(gate: &str, level: impl Fn(&Finding) -> Level, findings: &[Finding]) -> Value {
    let results = findings.iter().filter_map(|finding| {
        let place = json!({"artifactLocation": {"uri": uri(finding.file.as_ref()?)}, "region": {"startLine": finding.line.unwrap_or(1)}});
        let commit = finding.commit.iter().map(|commit| format!(", in commit {}", commit.short()));
        let text = finding.message.clone() + &commit.collect::<String>();
        Some(json!({"ruleId": finding.rule, "level": level(finding), "message": {"text": text}, "locations": [{"physicalLocation": place}]}))
    });
    let ids: std::collections::BTreeSet<&str> =
        findings.iter().map(|finding| &*finding.rule).collect();
    let rules: Vec<Value> = ids.iter().map(|id| json!({"id": id})).collect();
    let driver = json!({"name": format!("forge gate {gate}"), "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results.collect::<Vec<_>>()}],
    })
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn stands(result: &Value) -> bool {
    let is_suppressed = items(&result["suppressions"])
        .any(|found| found["status"].as_str().is_none_or(|status| status == "accepted"));
    !is_suppressed
        && result["baselineState"] != "absent"
        && result["kind"].as_str().is_none_or(|kind| kind.trim().eq_ignore_ascii_case("fail"))
}

fn is_critical(result: &Value, rule: &Value) -> bool {
    let stated = [result, rule]
        .into_iter()
        .map(|holder| &holder["properties"]["security-severity"])
        .find(|value| !value.is_null());
    match stated
        .map(|value| (value.as_f64().or_else(|| value.as_str()?.parse().ok()), value.as_str()))
    {
        Some((Some(score), _)) => score >= CRITICAL,
        Some((None, Some(word))) if word.eq_ignore_ascii_case("critical") => true,
        Some((None, Some(word))) if ["high", "medium", "low"].contains(&&*word.to_lowercase()) => {
            false
        }
        _ => result["level"]
            .as_str()
            .or(rule["defaultConfiguration"]["level"].as_str())
            .is_some_and(|level| level.trim().eq_ignore_ascii_case("error")),
    }
}

fn finding(result: &Value, rule: Option<&str>) -> Finding {
    let message = forge_core::text::headline(
        result["message"]["text"].as_str().unwrap_or("a critical finding"),
        300,
    );
    let (found, place) = (
        Finding::new(rule.unwrap_or("critical"), message),
        &result["locations"][0]["physicalLocation"],
    );
    match place["artifactLocation"]["uri"].as_str() {
        Some(file) => found.at(
            unescaped(file.trim_start_matches("file://")),
            whole_number(&place["region"]["startLine"]),
        ),
        None => found,
    }
}

fn unescaped(uri: &str) -> String {
    let mut parts = uri.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        let escape = part
            .split_at_checked(2)
            .and_then(|(digits, rest)| Some((u8::from_str_radix(digits, 16).ok()?, rest)));
        let (byte, rest) = escape.unwrap_or((b'%', part));
        bytes.extend([byte].into_iter().chain(rest.bytes()));
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn uri(path: &str) -> String {
    let escape = |byte: u8| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    path.bytes().map(escape).collect()
}
