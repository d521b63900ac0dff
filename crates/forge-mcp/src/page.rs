//! Cuts an answer into pages that fit an agent's context.

use forge_core::Diagnostic;
use forge_core::text::abridge;
use serde_json::{Map, Value, json};

use crate::Result;

/// The items of one page take about so many bytes at most.
const PAGE: usize = 12 << 10;
/// What is kept of each text and each inner list, at the first try and at the later ones.
const CUTS: [(usize, usize); 3] = [(8_000, 50), (1_000, 10), (200, 2)];

/// One page of an object. Its lists are spread over the pages, the shortest first, and its other
/// fields are on each.
pub(crate) fn page(answer: Value, wanted: usize) -> Result<Value> {
    let Value::Object(fields) = answer else { return Ok(answer) };
    let (mut shown, mut totals, mut lists) = (Map::new(), Map::new(), Vec::new());
    for (key, value) in fields {
        match value {
            Value::Array(items) => lists.push((key, items)),
            other => drop(shown.insert(key, fitted(other))),
        }
    }
    lists.sort_by_key(|(_, items)| items.len());
    let (mut pages, mut used) = (1, 0);
    for (key, items) in lists {
        totals.insert(key.clone(), items.len().into());
        let mut here = Vec::new();
        for item in items.into_iter().map(fitted) {
            let size = item.to_string().len() + 1;
            (pages, used) = if used > 0 && used + size > PAGE {
                (pages + 1, size)
            } else {
                (pages, used + size)
            };
            here.extend((pages == wanted).then_some(item));
        }
        shown.insert(key, here.into());
    }
    require(wanted, pages, "page")?;
    let next = (wanted < pages).then_some(wanted + 1);
    let paging = json!({"page": wanted, "pages": pages, "next_page": next, "totals": totals});
    shown.insert("paging".to_owned(), paging);
    Ok(shown.into())
}

/// That there is a page or a chunk with this number.
pub(crate) fn require(wanted: usize, all: usize, what: &str) -> Result<()> {
    let fault = || {
        Diagnostic::error(format!("there is no {what} {wanted}")).hint(format!("give 1 to {all}"))
    };
    (1..=all).contains(&wanted).then_some(()).ok_or_else(fault)
}

fn fitted(mut value: Value) -> Value {
    for (text, list) in CUTS {
        if value.to_string().len() <= PAGE {
            break;
        }
        cut(&mut value, text, list);
    }
    value
}

fn cut(value: &mut Value, text: usize, list: usize) {
    match value {
        Value::String(long) => *long = abridge(long, text),
        Value::Array(items) => {
            let rest = items.split_off(list.min(items.len())).len();
            items.iter_mut().for_each(|item| cut(item, text, list));
            items.extend((rest > 0).then(|| "[the rest is left out]".into()));
        }
        Value::Object(fields) => fields.values_mut().for_each(|field| cut(field, text, list)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pages_are_bounded_and_hold_each_item_once() {
        let many: Vec<Value> = (0..5_000).map(|n| json!({"n": n})).collect();
        let huge = json!({"text": "x".repeat(1 << 20), "inner": many});
        let answer = json!({"ok": true, "many": many, "huge": [huge], "none": []});
        let (mut found, mut next) = (Vec::new(), Some(1));
        while let Some(number) = next {
            let page = page(answer.clone(), number as usize).unwrap();
            assert!(page.to_string().len() < PAGE + 200 && page["ok"] == true);
            found.extend(page["many"].as_array().unwrap().clone());
            next = page["paging"]["next_page"].as_u64();
        }
        assert_eq!(found, many);
        assert!(page(answer, 99).is_err());
    }
}
