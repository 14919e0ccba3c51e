//! Changes that the user asked for on the way out of the database: `--map-column-java`, and Hive's
//! delimiter stripping. A mapping is obeyed even where it loses digits, but not in silence.

use std::sync::Once;

use anyhow::Result;
use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::SchemaRef;
use bigdecimal::RoundingMode;

use crate::base::log::Log;
use crate::sqoop::options::Import;
use crate::value::{self, Builder, Cell, Column, Kind, View, replace_columns, schema_of};

pub struct Mapping {
    /// What to ask the database for, and what to write.
    pub scanned: Vec<Column>,
    pub written: Vec<Column>,
    schema: SchemaRef,
    delimiter_replacement: Option<String>,
    loss_warning: Once,
    log: Log,
}

const MAPPABLE: [Kind; 10] = [
    Kind::Text,
    Kind::Int,
    Kind::Long,
    Kind::Float,
    Kind::Double,
    Kind::Number,
    Kind::Bool,
    Kind::Date,
    Kind::Time,
    Kind::Timestamp,
];

/// The kind that a Java class stands for. It may be named with its package.
fn kind_of_class(class: &str) -> Result<Kind> {
    let bare = class.trim().rsplit('.').next();
    MAPPABLE
        .into_iter()
        .find(|kind| bare == Some(kind.java_name()))
        .ok_or_else(|| {
            refusal!(
                Usage,
                "--map-column-java: {class} is not one of {}",
                MAPPABLE.map(Kind::java_name).join(", ")
            )
        })
}

impl Mapping {
    pub fn new(options: &Import, columns: &[Column], log: &Log) -> Result<Self> {
        let mut scanned = columns.to_vec();
        let mut written = columns.to_vec();
        for pair in &options.files.map_column_java {
            let Some((name, class)) = pair.split_once('=') else {
                refuse!(Usage, "--map-column-java takes COLUMN=TYPE, not {pair}")
            };
            let index = value::find(columns, name, "--map-column-java")?;
            let kind = kind_of_class(class)?;
            // Sqoop keeps the database's own code in the Avro schema. Only text can keep it without
            // being read back as that type.
            let mapped = Column::new(&columns[index].name, kind);
            let keeps_code = kind == Kind::Text
                && !columns[index].kind.is_numeric()
                && !columns[index].is_large_object();
            written[index] = if keeps_code {
                mapped.with_jdbc(columns[index].jdbc)
            } else {
                mapped
            };
            // The database spells its own values best, and can spell ones that have no other type.
            if kind == Kind::Text || columns[index].kind == Kind::Bool && kind.is_numeric() {
                scanned[index].kind = Kind::Text;
            }
        }

        Ok(Self {
            schema: schema_of(&written),
            scanned,
            written,
            delimiter_replacement: options.hive.delimiter_replacement().map(String::from),
            loss_warning: Once::new(),
            log: log.clone(),
        })
    }

    pub fn apply(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        replace_columns(batch, self.schema.clone(), |index, array| {
            let from = self.scanned[index].kind;
            let to = &self.written[index];
            let is_stripped = to.kind == Kind::Text && self.delimiter_replacement.is_some();
            if from == to.kind && !is_stripped {
                Ok(array.clone())
            } else {
                self.convert(&View::new(from, array), array.len(), to)
            }
        })
    }

    fn convert(&self, view: &View, rows: usize, to: &Column) -> Result<ArrayRef> {
        let mut builder = Builder::new(to.kind);
        for cell in (0..rows).map(|row| view.get(row)) {
            match (cell, &self.delimiter_replacement) {
                (Cell::Text(text), Some(replacement)) if to.kind == Kind::Text => {
                    builder.push_text(&text.replace(['\n', '\r', '\x01'], replacement))?
                }
                (Cell::Text(truth @ ("true" | "false")), _) if to.kind.is_numeric() => {
                    builder.push(Cell::Bool(truth == "true"))?
                }
                _ => self.push_even_at_a_loss(cell, to, &mut builder)?,
            }
        }
        builder.finish()
    }

    fn push_even_at_a_loss(&self, cell: Cell, to: &Column, builder: &mut Builder) -> Result<()> {
        let Err(misfit) = builder.push(cell) else {
            return Ok(());
        };
        let Some(mut number) = cell.exact().filter(|_| to.kind.is_numeric()) else {
            return Err(misfit);
        };
        if matches!(to.kind, Kind::Int | Kind::Long) {
            number = number.with_scale_round(0, RoundingMode::Down);
        }
        builder.push_text(&number.to_plain_string())?;
        self.loss_warning.call_once(|| {
            let class = to.kind.java_name();
            self.log.warn(format_args!(
                "--map-column-java changes values of {}: a {class} cannot hold {cell}",
                to.name
            ));
        });
        Ok(())
    }
}
