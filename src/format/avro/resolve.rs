//! Avro's schema resolution rules, applied to say *why* one schema cannot read another's data.

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Display};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::base::words;

/// One reason why a reader's schema cannot read a writer's data.
pub enum Obstacle {
    /// The reader has a field that the data lacks, and no default for it.
    MissingField { field: String },
    /// The data's type cannot be widened to the reader's.
    TypeChange {
        field: String,
        from: String,
        to: String,
    },
    /// A rarer reason, as a sentence.
    Other(String),
}

impl Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::MissingField { field } => {
                write!(f, "{field} is not in the data and has no default")
            }
            Self::TypeChange { field, from, to } => {
                write!(f, "{field} cannot go from {from} to {to}")
            }
            Self::Other(sentence) => f.write_str(sentence),
        }
    }
}

/// What stops `reader` from reading every record that `writer` allows. Both are schemas as JSON.
pub fn obstacles(writer: &str, reader: &str) -> Result<Vec<Obstacle>> {
    let parse = |json: &str, role: &str| -> Result<Value> {
        apache_avro::Schema::parse_str(json)
            .with_context(|| format!("the {role}'s schema is not a valid Avro schema"))?;
        Ok(serde_json::from_str(json)?)
    };
    let writer = parse(writer, "writer")?;
    let reader = parse(reader, "reader")?;
    let mut check = Check {
        written: definitions(&writer),
        read: definitions(&reader),
        seen: HashSet::new(),
        found: Vec::new(),
    };
    check.compare(&writer, &reader, "");
    Ok(check.found)
}

pub fn check_readable(writer: &str, reader: &str) -> Result<()> {
    let found = obstacles(writer, reader)?;
    require!(
        found.is_empty(),
        IncompatibleSchema,
        "the reader's schema cannot read it: {}",
        words::join(found, "; ")
    );
    Ok(())
}

type Definitions<'a> = HashMap<&'a str, &'a Value>;

/// The records, enums and fixeds that a schema defines, which later parts refer to by name.
fn definitions(schema: &Value) -> Definitions<'_> {
    let mut found: Definitions = match schema {
        Value::Array(items) => items.iter().flat_map(definitions).collect(),
        Value::Object(_) => ["type", "fields", "items", "values"]
            .iter()
            .flat_map(|key| definitions(&schema[key]))
            .collect(),
        _ => HashMap::new(),
    };
    if matches!(schema["type"].as_str(), Some("record" | "enum" | "fixed")) {
        found.insert(short_name(&schema["name"]), schema);
    }
    found
}

fn short_name(name: &Value) -> &str {
    name.as_str()
        .and_then(|name| name.rsplit('.').next())
        .unwrap_or_default()
}

fn kind(schema: &Value) -> &str {
    schema
        .as_str()
        .or(schema["type"].as_str())
        .unwrap_or("union")
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Whether the reader's field or type goes by the writer's name, now or as an alias.
fn answers_to(read: &Value, written: &Value) -> bool {
    std::iter::once(&read["name"])
        .chain(items(&read["aliases"]))
        .any(|name| short_name(name) == short_name(&written["name"]))
}

fn is_promotion(from: &str, to: &str) -> bool {
    matches!(
        (from, to),
        ("int", "long" | "float" | "double")
            | ("long", "float" | "double")
            | ("float", "double")
            | ("string", "bytes")
            | ("bytes", "string")
    )
}

struct Check<'a> {
    written: Definitions<'a>,
    read: Definitions<'a>,
    /// Pairs of records under way, since a record may hold itself.
    seen: HashSet<(&'a str, &'a str)>,
    found: Vec<Obstacle>,
}

fn defined<'a>(definitions: &Definitions<'a>, schema: &'a Value) -> &'a Value {
    definitions
        .get(short_name(schema))
        .copied()
        .unwrap_or(schema)
}

impl<'a> Check<'a> {
    fn compare(&mut self, written: &'a Value, read: &'a Value, path: &str) {
        let written = defined(&self.written, written);
        let read = defined(&self.read, read);
        let from = kind(written);
        let to = kind(read);
        let subject = if path.is_empty() { "the record" } else { path };
        let sentence = match (from, to) {
            ("union", _) => {
                for branch in items(written) {
                    self.compare(branch, read, path);
                }
                return;
            }
            (_, "union") => {
                let mut branches = items(read).iter().map(|branch| defined(&self.read, branch));
                let same = branches
                    .clone()
                    .find(|branch| kind(branch) == from && answers_to(branch, written));
                match same.or_else(|| branches.find(|branch| is_promotion(from, kind(branch)))) {
                    Some(branch) => return self.compare(written, branch, path),
                    None => format!("{subject} may be {from}, which the reader's union lacks"),
                }
            }
            ("null", _) if to != "null" => {
                format!("{subject} may be null, which the reader does not allow")
            }
            _ if is_promotion(from, to) => return,
            _ if from != to => {
                let change = Obstacle::TypeChange {
                    field: subject.into(),
                    from: from.into(),
                    to: to.into(),
                };
                return self.found.push(change);
            }
            _ if !answers_to(read, written) => format!(
                "{subject} was named {}, and the reader has no such alias",
                short_name(&written["name"])
            ),
            ("record", _) => return self.compare_fields(written, read, path),
            ("array", _) => return self.compare(&written["items"], &read["items"], path),
            ("map", _) => return self.compare(&written["values"], &read["values"], path),
            ("enum", _) => match items(&written["symbols"])
                .iter()
                .find(|symbol| !items(&read["symbols"]).contains(symbol))
            {
                Some(symbol) if read.get("default").is_none() => {
                    format!(
                        "{subject} may be {symbol}, which the reader lacks and has no default for"
                    )
                }
                _ => return,
            },
            ("fixed", _) if written["size"] != read["size"] => {
                format!("{subject} changes its size")
            }
            _ if written["logicalType"] == "decimal"
                && read["logicalType"] == "decimal"
                && ["precision", "scale"]
                    .iter()
                    .any(|key| written[key] != read[key]) =>
            {
                format!("{subject} changes its precision or scale")
            }
            _ => return,
        };
        self.found.push(Obstacle::Other(sentence));
    }

    fn compare_fields(&mut self, written: &'a Value, read: &'a Value, path: &str) {
        if !self
            .seen
            .insert((short_name(&written["name"]), short_name(&read["name"])))
        {
            return;
        }
        for field in items(&read["fields"]) {
            let path =
                [path, short_name(&field["name"])].join(if path.is_empty() { "" } else { "." });
            let fields = items(&written["fields"]);
            match fields
                .iter()
                .find(|old| old["name"] == field["name"])
                .or_else(|| fields.iter().find(|old| answers_to(field, old)))
            {
                Some(old) => self.compare(&old["type"], &field["type"], &path),
                None if field.get("default").is_some() => {}
                None => self.found.push(Obstacle::MissingField { field: path }),
            }
        }
    }
}
