//! Fills measured figures into text: a lab's lesson, a viva question, or an instructor's notes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::Result;
use minijinja::value::Serde;
use regex::Regex;
use serde_json::Value;

use super::cell::shown;
use super::findings::Report;
use super::table::Table;
use crate::base::words;

/// Renders a lab's own template, which may also choose its words with `{% if %}`. Dots in an id
/// nest it.
pub fn render<'a>(
    template: &str,
    values: impl Iterator<Item = (&'a String, &'a Value)>,
    groups_digits: bool,
) -> Result<String> {
    let mut tree = Value::Null;
    for (id, value) in values {
        *id.split('.')
            .fold(&mut tree, |branch, name| &mut branch[name]) = value.clone();
    }
    let mut jinja = minijinja::Environment::new();
    jinja.set_undefined_behavior(minijinja::UndefinedBehavior::SemiStrict);
    if groups_digits {
        jinja.set_formatter(|out, _, value| {
            match serde_json::to_value(value)
                .ok()
                .filter(|_| !value.is_undefined())
            {
                Some(value) => Ok(out.write_str(&shown(&value))?),
                None => Err(minijinja::ErrorKind::UndefinedError.into()),
            }
        });
    }
    Ok(jinja.render_str(template, Serde(&tree))?)
}

/// What an instructor's notes and the viva's questions can name: `ID`, `ID[0]`, `published.ID` and
/// `table.ID`.
///
/// Only those are replaced, so that the braces of LaTeX or Markdown around them stay as they are.
#[derive(Default)]
pub struct Placeholders(BTreeMap<String, String>);

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{\{ *([A-Za-z_][A-Za-z0-9_.\[\]-]*) *\}\}").expect("a fixed pattern")
});

impl Placeholders {
    pub fn new(reports: &[Report], spell_table: fn(&Table) -> String) -> Self {
        let mut known = BTreeMap::new();
        for report in reports {
            for figure in &report.figures {
                insert_with_items(&mut known, figure.id.clone(), &figure.value);
                insert_with_items(
                    &mut known,
                    format!("published.{}", figure.id),
                    &figure.published,
                );
            }
            for table in &report.tables {
                known.insert(
                    format!("table.{}", table.id),
                    spell_table(table).trim_end().to_string(),
                );
            }
        }
        Self(known)
    }

    pub fn ids(text: &str) -> impl Iterator<Item = &str> {
        PLACEHOLDER
            .captures_iter(text)
            .filter_map(|found| found.get(1))
            .map(|id| id.as_str())
    }

    pub fn fill(&self, text: &str) -> Result<String> {
        if let Some(unknown) = PLACEHOLDER
            .captures_iter(text)
            .find(|found| !self.0.contains_key(&found[1]))
        {
            let line = 1 + text[..unknown.get_match().start()].matches('\n').count();
            let nearest = self
                .0
                .keys()
                .min_by_key(|known| strsim::levenshtein(known, &words::one_line(&unknown[1], 100)));
            return Err(refusal!(
                Missing,
                "line {line}: there is no figure {}. The nearest is {}",
                &unknown[1],
                nearest.map_or("none", String::as_str)
            ));
        }
        Ok(PLACEHOLDER
            .replace_all(text, |found: &regex::Captures| &self.0[&found[1]])
            .into_owned())
    }
}

/// A list can be named whole, or one item at a time.
fn insert_with_items(known: &mut BTreeMap<String, String>, id: String, value: &Value) {
    if let Value::Array(items) = value {
        for (index, item) in items.iter().enumerate() {
            known.insert(format!("{id}[{index}]"), shown(item));
        }
    }
    if !value.is_null() {
        known.insert(id, shown(value));
    }
}
