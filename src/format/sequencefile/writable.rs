//! The bytes of Hadoop's common Writables, and of the record classes that Sqoop generates.
//!
//! A Sqoop record is, for each column, a null flag and then the value as its Writable would store
//! it. A decimal is `i32 scale` and then `01, i64 digits` or `00, Text digits`; a date or a time is
//! `i64` milliseconds; a timestamp adds `i32` nanoseconds of the second.

use anyhow::{Context, Result};
use bigdecimal::BigDecimal;

use crate::format::hadoop::*;
use crate::value::{Builder, Cell, Kind, MICROS_A_DAY, View};

const PACKAGE: &str = "org.apache.hadoop.io.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writable {
    Typed(Kind),
    VarInt,
    Null,
    /// A class that we cannot decode, shown as its bytes.
    Unknown,
}

const CLASSES: [(&str, Writable); 10] = [
    ("Text", Writable::Typed(Kind::Text)),
    ("BytesWritable", Writable::Typed(Kind::Bytes)),
    ("LongWritable", Writable::Typed(Kind::Long)),
    ("IntWritable", Writable::Typed(Kind::Int)),
    ("DoubleWritable", Writable::Typed(Kind::Double)),
    ("FloatWritable", Writable::Typed(Kind::Float)),
    ("BooleanWritable", Writable::Typed(Kind::Bool)),
    ("VLongWritable", Writable::VarInt),
    ("VIntWritable", Writable::VarInt),
    ("NullWritable", Writable::Null),
];

impl Writable {
    pub fn of_class(class: &str) -> Self {
        CLASSES
            .iter()
            .find(|(name, _)| class.strip_prefix(PACKAGE) == Some(name))
            .map_or(Self::Unknown, |(_, writable)| *writable)
    }

    pub fn class_for(kind: Kind) -> Option<String> {
        CLASSES
            .iter()
            .find(|(_, writable)| *writable == Self::Typed(kind))
            .map(|(name, _)| format!("{PACKAGE}{name}"))
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::Typed(kind) => kind,
            Self::VarInt => Kind::Long,
            Self::Null | Self::Unknown => Kind::Bytes,
        }
    }

    /// The text or bytes inside a value, without their length.
    pub fn payload(self, mut bytes: &[u8]) -> Result<std::borrow::Cow<'_, [u8]>> {
        Ok(match self {
            Self::Typed(Kind::Text) => take_text(&mut bytes)?.into(),
            Self::Typed(Kind::Bytes) => take_sized(&mut bytes)?.into(),
            _ => {
                let mut builder = Builder::new(self.kind());
                self.read(bytes, &mut builder)?;
                crate::value::View::new(self.kind(), &builder.finish()?)
                    .get(0)
                    .to_string()
                    .into_bytes()
                    .into()
            }
        })
    }

    pub fn read(self, mut bytes: &[u8], builder: &mut Builder) -> Result<()> {
        match self {
            Self::Typed(_) => read_value(&mut bytes, builder)?,
            Self::VarInt => builder.push(Cell::Int(read_vint(&mut bytes)?))?,
            Self::Null => builder.push(Cell::Null)?,
            Self::Unknown => return builder.push(Cell::Bytes(bytes)),
        }
        require!(
            bytes.is_empty(),
            Damaged,
            "a value is longer than its class allows: the file is damaged"
        );
        Ok(())
    }

    /// Appends a value as the Writable for `kind` stores it.
    #[inline]
    pub fn write(kind: Kind, cell: Cell, out: &mut Vec<u8>) -> Result<()> {
        match cell {
            Cell::Null => refuse!(Misfit, "a Writable cannot hold NULL"),
            Cell::Bool(value) => out.push(value.into()),
            Cell::Int(value) if kind == Kind::Int => out.extend((value as i32).to_be_bytes()),
            Cell::Int(value) => out.extend(value.to_be_bytes()),
            Cell::Float(value) => out.extend(value.to_be_bytes()),
            Cell::Double(value) => out.extend(value.to_be_bytes()),
            Cell::Text(text) | Cell::Json(text) => write_text(text.as_bytes(), out),
            Cell::Bytes(bytes) => write_sized(bytes, out),
            Cell::Decimal(digits, scale) if i64::try_from(digits).is_ok() => {
                write_short_decimal(digits as i64, scale.into(), out)
            }
            Cell::Decimal(..) | Cell::Number(_) => {
                let (digits, scale) = cell
                    .exact()
                    .with_context(|| format!("a Java decimal cannot hold {cell}"))?
                    .into_bigint_and_exponent();
                match i64::try_from(&digits) {
                    Ok(short) => write_short_decimal(short, scale as i32, out),
                    Err(_) => {
                        out.extend((scale as i32).to_be_bytes());
                        out.push(0);
                        write_text(digits.to_string().as_bytes(), out)
                    }
                }
            }
            Cell::Date(days) => out.extend((i64::from(days) * (MICROS_A_DAY / 1000)).to_be_bytes()),
            Cell::Time(micros) => {
                require!(
                    micros % 1000 == 0,
                    Misfit,
                    "Sqoop's SequenceFile keeps times to the millisecond, and cannot hold \
                     {cell}. Use --as-avrodatafile"
                );
                out.extend((micros / 1000).to_be_bytes());
            }
            Cell::Timestamp(micros) => {
                out.extend(micros.div_euclid(1000).to_be_bytes());
                out.extend((micros.rem_euclid(1_000_000) as i32 * 1000).to_be_bytes());
            }
        }
        Ok(())
    }
}

fn write_short_decimal(digits: i64, scale: i32, out: &mut Vec<u8>) {
    out.extend(scale.to_be_bytes());
    out.push(1);
    out.extend(digits.to_be_bytes());
}

fn read_value(rest: &mut &[u8], builder: &mut Builder) -> Result<()> {
    let cell = match builder.kind() {
        Kind::Bool => Cell::Bool(read_array::<1>(rest)? != [0]),
        Kind::Int => Cell::Int(read_i32(rest)?.into()),
        Kind::Long => Cell::Int(read_i64(rest)?),
        Kind::Float => Cell::Float(f32::from_be_bytes(read_array(rest)?)),
        Kind::Double => Cell::Double(f64::from_be_bytes(read_array(rest)?)),
        Kind::Text | Kind::Json => return builder.push_bytes(take_text(rest)?),
        Kind::Bytes => Cell::Bytes(take_sized(rest)?),
        Kind::Decimal(..) | Kind::Number => {
            let scale =
                i16::try_from(read_i32(rest)?).context("a decimal's scale is impossible")?;
            let digits = match (read_array(rest)?, scale) {
                ([0], _) => read_text(rest)?.parse()?,
                (_, 0..=38) => {
                    return builder.push(Cell::Decimal(read_i64(rest)?.into(), scale as i8));
                }
                _ => read_i64(rest)?.into(),
            };
            return builder.push_text(&BigDecimal::new(digits, scale.into()).to_plain_string());
        }
        Kind::Date => Cell::Date(read_i64(rest)?.div_euclid(MICROS_A_DAY / 1000) as i32),
        Kind::Time => Cell::Time(read_i64(rest)?.saturating_mul(1000)),
        Kind::Timestamp => Cell::Timestamp(
            read_i64(rest)?
                .div_euclid(1000)
                .saturating_mul(1_000_000)
                .saturating_add((read_i32(rest)? / 1000).into()),
        ),
    };
    builder.push(cell)
}

pub fn write_sqoop_record(
    kinds: &[Kind],
    views: &[View],
    row: usize,
    out: &mut Vec<u8>,
) -> Result<()> {
    for (kind, view) in kinds.iter().zip(views) {
        view.visit(
            row,
            #[inline]
            |cell| {
                let is_null = matches!(cell, Cell::Null);
                out.push(is_null.into());
                if is_null {
                    Ok(())
                } else {
                    Writable::write(*kind, cell, out)
                }
            },
        )?;
    }
    Ok(())
}

pub fn read_sqoop_record(mut bytes: &[u8], builders: &mut [Builder]) -> Result<()> {
    for builder in builders {
        if read_array::<1>(&mut bytes)? == [0] {
            read_value(&mut bytes, builder)
        } else {
            builder.push(Cell::Null)
        }?;
    }
    require!(
        bytes.is_empty(),
        Damaged,
        "a record is longer than its columns: the file is damaged"
    );
    Ok(())
}
