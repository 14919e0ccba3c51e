//! Works out the columns of JSON objects from their values.
//!
//! Arrow's own inference reads every number that is not an i64 as a double. We look at the digits
//! instead, so that a long id or an exact decimal keeps them all.

use std::borrow::Cow;

use anyhow::{Context, Result};
use arrow::datatypes::Field;
use serde::Deserializer;
use serde_json::value::RawValue;

use crate::base::{limits, words};
use crate::format::text::Digits;
use crate::value::Kind;

pub const ONE_OBJECT: &str = "JSON Lines has one whole object on each line";

/// What the values at one path have been so far.
#[derive(Clone, Default)]
pub enum Shape {
    #[default]
    Unknown,
    Bool,
    Number(Digits),
    Text,
    List(Box<Shape>),
    Object(Vec<(String, Shape)>),
}

impl Shape {
    pub fn object() -> Self {
        Self::Object(Vec::new())
    }

    pub fn see(&mut self, json: &str, depth: usize) -> Result<()> {
        require!(
            depth <= limits::NESTING,
            OverLimit,
            "it nests deeper than the limit of {} levels",
            limits::NESTING
        );
        let first = json.as_bytes()[0];
        if let Self::Unknown = self {
            *self = match first {
                b'n' => Self::Unknown,
                b't' | b'f' => Self::Bool,
                b'"' => Self::Text,
                b'[' => Self::List(Box::default()),
                b'{' => Self::object(),
                _ => Self::Number(Digits::default()),
            };
        }
        match (&mut *self, first) {
            (_, b'n') | (Self::Bool, b't' | b'f') => {}
            (Self::Number(digits), b'-' | b'0'..=b'9') => digits.see(json),
            (Self::Number(digits), b'"')
                if ["\"NaN\"", "\"Infinity\"", "\"-Infinity\""].contains(&json) =>
            {
                digits.see("NaN")
            }
            (Self::List(item), b'[') => serde_json::from_str::<Vec<&RawValue>>(json)?
                .iter()
                .try_for_each(|raw| item.see(raw.get(), depth + 1))?,
            (Self::Object(members), b'{') => {
                let mut parser = serde_json::Deserializer::from_str(json);
                let found = parser.deserialize_map(Members)?;
                require!(parser.end().is_ok(), Malformed, "{ONE_OBJECT}");
                for (position, (key, raw)) in found.into_iter().enumerate() {
                    let member = member(members, &key, position)?;
                    member
                        .see(raw.get(), depth + 1)
                        .with_context(|| format!("key {key}"))?;
                }
            }
            (Self::List(_) | Self::Object(_), _) | (_, b'[' | b'{') => {
                refuse!(
                    Misfit,
                    "{} has another shape than the values before it",
                    words::excerpt(json)
                )
            }
            _ => *self = Self::Text,
        }
        Ok(())
    }

    /// The shape of our values and then those of `later`. `None` where only the values themselves
    /// can tell.
    pub fn merged(self, later: Self) -> Option<Self> {
        Some(match (self, later) {
            (shape, Self::Unknown) | (Self::Unknown, shape) | (shape @ Self::Bool, Self::Bool) => {
                shape
            }
            (Self::Text, Self::Text | Self::Bool | Self::Number(_)) => Self::Text,
            (Self::Number(mut digits), Self::Number(more)) => {
                digits.merge(&more);
                Self::Number(digits)
            }
            (Self::List(item), Self::List(more)) => Self::List(item.merged(*more)?.into()),
            (Self::Object(mut members), Self::Object(more)) => {
                for (position, (key, shape)) in more.into_iter().enumerate() {
                    let member = member(&mut members, &key, position).ok()?;
                    *member = std::mem::take(member).merged(shape)?;
                }
                Self::Object(members)
            }
            _ => return None,
        })
    }

    pub fn field(&self, name: &str) -> Field {
        match self {
            Self::Unknown | Self::Text => Kind::Text.field(name),
            Self::Bool => Kind::Bool.field(name),
            Self::Number(digits) => digits.kind(false).unwrap_or(Kind::Number).field(name),
            Self::List(item) => Field::new_list(name, item.field("item"), true),
            Self::Object(members) => Field::new_struct(
                name,
                members
                    .iter()
                    .map(|(key, shape)| shape.field(key))
                    .collect::<Vec<_>>(),
                true,
            ),
        }
    }
}

/// Finds or adds a key, which is usually at the `position` that it had on the line before.
fn member<'a>(
    members: &'a mut Vec<(String, Shape)>,
    key: &str,
    position: usize,
) -> Result<&'a mut Shape> {
    let usual = members
        .get(position)
        .filter(|(name, _)| name == key)
        .map(|_| position);
    let index = usual
        .or_else(|| members.iter().position(|(name, _)| name == key))
        .unwrap_or(members.len());
    if index == members.len() {
        require!(
            index < limits::COLUMNS,
            OverLimit,
            "it has more than the limit of {} keys",
            limits::COLUMNS
        );
        members.push((key.to_string(), Shape::Unknown));
    }
    Ok(&mut members[index].1)
}

/// An object's members in order, with their values unparsed.
struct Members;

#[derive(serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> serde::de::Visitor<'a> for Members {
    type Value = Vec<(Cow<'a, str>, &'a RawValue)>;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: serde::de::MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        std::iter::from_fn(|| {
            map.next_entry()
                .map(|entry| entry.map(|(Key(key), value)| (key, value)))
                .transpose()
        })
        .collect()
    }
}
