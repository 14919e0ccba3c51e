//! Changes that the user asked for on the way out of the database: `--map-column-java`, and Hive's
//! delimiter stripping. A mapping is obeyed even where it loses digits, but not in silence.

use std::sync::Once;

use anyhow::{Context, Result, bail};
use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::SchemaRef;
use bigdecimal::RoundingMode;

use crate::value;
use crate::value::Builder;
use crate::value::Cell;
use crate::value::Column;
use crate::value::Kind;
use crate::value::View;
use crate::value::replace_columns;
use crate::value::schema_of;
use crate::base::log::Log;
use crate::sqoop::args::Args;

pub struct Mapping {
    /// What to ask the database for, and what to write.
    pub scanned: Vec<Column>,
    pub written: Vec<Column>,
    schema: SchemaRef,
    delimiter_replacement: Option<String>,
    loss_warning: Once,
    log: Log,
}

impl Mapping {
    pub fn new(args: &Args, columns: &[Column], log: &Log) -> Result<Self> {
        let (mut scanned, mut written) = (columns.to_vec(), columns.to_vec());
        for pair in args.list("map-column-java").unwrap_or_default() {
            let (name, class) = pair
                .split_once('=')
                .with_context(|| format!("--map-column-java takes COLUMN=TYPE, not {pair}"))?;
            let index = value::find(columns, name, "--map-column-java")?;
            let kinds = [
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
            let Some(kind) =
                kinds.into_iter().find(|kind| class.trim().rsplit('.').next() == Some(kind.java_name()))
            else {
                bail!("--map-column-java: {class} is not one of {}", kinds.map(Kind::java_name).join(", "));
            };
            // Sqoop keeps the database's own code in the Avro schema. Only text can keep it without being read back as that type.
            let mapped = Column::new(&columns[index].name, kind);
            let keeps_code =
                kind == Kind::Text && !columns[index].kind.is_numeric() && !columns[index].is_large_object();
            written[index] = if keeps_code { mapped.with_jdbc(columns[index].jdbc) } else { mapped };
            // The database spells its own values best, and can spell ones that have no other type.
            if kind == Kind::Text || columns[index].kind == Kind::Bool && kind.is_numeric() {
                scanned[index].kind = Kind::Text;
            }
        }
        let replacement = args.get("hive-delims-replacement").or(args.get("hive-drop-import-delims"));
        Ok(Self {
            schema: schema_of(&written),
            scanned,
            written,
            delimiter_replacement: replacement.map(String::from),
            loss_warning: Once::new(),
 log: log.clone(),
        })
    }

    pub fn apply(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        replace_columns(batch, self.schema.clone(), |index, array| {
            let (from, to) = (self.scanned[index].kind, &self.written[index]);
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
                _ => {
                    if let Err(misfit) = builder.push(cell) {
                        let Some(number) = cell.exact().filter(|_| to.kind.is_numeric()) else {
                            return Err(misfit);
                        };
                        let is_whole = matches!(to.kind, Kind::Int | Kind::Long);
                        builder.push_text(
                            &if is_whole { number.with_scale_round(0, RoundingMode::Down) } else { number }
                                .to_plain_string(),
                        )?;
                        let warning = format!(
                            "--map-column-java changes values of {}: a {} cannot hold {cell}",
                            to.name,
                            to.kind.java_name()
                        );
                        self.loss_warning.call_once(|| self.log.warn(warning));
                    }
                }
            }
        }
        builder.finish()
    }
}
