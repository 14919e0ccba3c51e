//! JSON Lines: one object a line. Writing is in `text`, which it shares with CSV.
//!
//! Arrow's own inference reads every number that is not an i64 as a double. We look at the digits
//! instead, so that a long id or an exact decimal keeps them all.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use serde::Deserializer;
use serde_json::value::RawValue;

use super::text::{Digits, decoded};
use super::{Anatomy, Batches, Codec, Meter, ReadOptions, Scan, Source, until_error};
use crate::column::Kind;
use crate::{disk, limits, words};

const BATCH_ROWS: usize = 1024;

pub fn is_json(path: &Path) -> Result<bool> {
    let mut head = Vec::new();
    decoded(path, None, &Meter::default())?.take(256).read_to_end(&mut head)?;
    let is_named = disk::name(path).to_lowercase().contains(".json");
    match head.trim_ascii_start() {
        [b'[', ..] if is_named => bail!("it is one JSON array. Save it as JSON Lines, one object a line"),
        [b'{', rest @ ..] => Ok(is_named || rest.trim_ascii_start().starts_with(b"\"")),
        _ => Ok(is_named),
    }
}

/// What the values at one path have been so far.
#[derive(Default)]
enum Shape {
    #[default]
    Unknown,
    Bool,
    Number(Digits),
    Text,
    List(Box<Shape>),
    Object(Vec<(String, Shape)>),
}

impl Shape {
    fn see(&mut self, json: &str, depth: usize) -> Result<()> {
        ensure!(depth <= limits::NESTING, "it nests deeper than the limit of {} levels", limits::NESTING);
        let first = json.as_bytes()[0];
        if let Self::Unknown = self {
            *self = match first {
                b'n' => Self::Unknown,
                b't' | b'f' => Self::Bool,
                b'"' => Self::Text,
                b'[' => Self::List(Box::default()),
                b'{' => Self::Object(Vec::new()),
                _ => Self::Number(Digits::default()),
            };
        }
        match (&mut *self, first) {
            (_, b'n') | (Self::Bool, b't' | b'f') => {}
            (Self::Number(digits), b'-' | b'0'..=b'9') => digits.see(json),
            (Self::Number(digits), b'"') if ["\"NaN\"", "\"Infinity\"", "\"-Infinity\""].contains(&json) => {
                digits.see("NaN")
            }
            (Self::List(item), b'[') => serde_json::from_str::<Vec<&RawValue>>(json)?
                .iter()
                .try_for_each(|raw| item.see(raw.get(), depth + 1))?,
            (Self::Object(members), b'{') => {
                for (position, (key, raw)) in
                    serde_json::Deserializer::from_str(json).deserialize_map(Members)?.into_iter().enumerate()
                {
                    let usual = members.get(position).filter(|(name, _)| *name == key).map(|_| position);
                    let index = usual
                        .or_else(|| members.iter().position(|(name, _)| *name == key))
                        .unwrap_or(members.len());
                    if index == members.len() {
                        ensure!(
                            index < limits::COLUMNS,
                            "it has more than the limit of {} keys",
                            limits::COLUMNS
                        );
                        members.push((key.to_string(), Self::Unknown));
                    }
                    members[index].1.see(raw.get(), depth + 1).with_context(|| format!("key {key}"))?;
                }
            }
            (Self::List(_) | Self::Object(_), _) | (_, b'[' | b'{') => {
                bail!("{} has another shape than the values before it", words::excerpt(json))
            }
            _ => *self = Self::Text,
        }
        Ok(())
    }

    fn field(&self, name: &str) -> Field {
        match self {
            Self::Unknown | Self::Text => Kind::Text.field(name),
            Self::Bool => Kind::Bool.field(name),
            Self::Number(digits) => digits.kind(false).unwrap_or(Kind::Number).field(name),
            Self::List(item) => Field::new_list(name, item.field("item"), true),
            Self::Object(members) => Field::new_struct(
                name,
                members.iter().map(|(key, shape)| shape.field(key)).collect::<Vec<_>>(),
                true,
            ),
        }
    }
}

/// An object's members in order, with their values unparsed.
struct Members;

#[derive(serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] std::borrow::Cow<'a, str>);

impl<'a> serde::de::Visitor<'a> for Members {
    type Value = Vec<(std::borrow::Cow<'a, str>, &'a RawValue)>;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: serde::de::MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        std::iter::from_fn(|| {
            map.next_entry().map(|entry| entry.map(|(Key(key), value)| (key, value))).transpose()
        })
        .collect()
    }
}

pub struct JsonFile {
    path: PathBuf,
    schema: SchemaRef,
}

impl JsonFile {
    /// A wrong guess would round or drop values without an error, so only `--limit` shortens the survey.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        let mut input = BufReader::new(decoded(path, options.csv.encoding, &Meter::default())?);
        let surveyed = options.row_limit.map_or(usize::MAX, |rows| rows.saturating_add(BATCH_ROWS));
        let (mut shape, mut line, mut left) = (Shape::Object(Vec::new()), String::new(), surveyed);
        for number in 1.. {
            line.clear();
            let mut see = || {
                let length = input.by_ref().take(limits::BLOCK_BYTES as u64 + 1).read_line(&mut line)?;
                limits::declared(length as i64, "a line")?;
                if !line.trim().is_empty() {
                    ensure!(
                        line.trim().starts_with('{') && line.trim().ends_with('}'),
                        "JSON Lines has one whole object on each line"
                    );
                    shape.see(line.trim(), 0)?;
                    left -= 1;
                }
                Ok(length > 0 && left > 0)
            };
            if !see().with_context(|| format!("line {number}"))? {
                break;
            }
        }
        let DataType::Struct(fields) = shape.field("").data_type().clone() else {
            bail!("its lines are not objects")
        };
        Ok(Self { path: path.to_path_buf(), schema: Arc::new(Schema::new(fields)) })
    }
}

pub fn reader(schema: &SchemaRef) -> arrow::json::ReaderBuilder {
    arrow::json::ReaderBuilder::new(schema.clone()).with_coerce_primitive(true)
}

impl Source for JsonFile {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn read(&self, scan: &Scan) -> Result<Batches> {
        let input = BufReader::with_capacity(1 << 16, decoded(&self.path, None, &scan.meter)?);
        let mut batches = reader(&self.schema).with_batch_size(BATCH_ROWS).build(input)?;
        Ok(Box::new(until_error(move || Ok(batches.next().transpose()?))))
    }

    fn anatomy(&self) -> Result<Anatomy> {
        let mut anatomy = Anatomy {
            rows: self.count_rows()?,
            codec: Codec::of_file(&self.path)?.name(),
            ..Anatomy::default()
        };
        anatomy.add(0, "rows", 0..disk::size(&self.path)?, "every row repeats the column names");
        Ok(anatomy)
    }
}
