//! Walks Thrift's compact encoding, in which Parquet stores its footer and its page headers.
//!
//! The library decodes these too, but sets memory aside for the sizes in them as it goes. So we
//! look first.
//!
//! ```text
//! struct   fields, and then a 0 byte
//! field    a byte (the step from the last field's number << 4 | the type), and the value
//! integer  a zigzag varint          binary   a varint length, and the bytes
//! list     a byte (the length << 4 | the items' type), a varint length if that was 15,
//!          and the items
//! ```

use std::io::{self, Read};

use anyhow::Result;

use crate::format::hadoop::{read_array, read_varint, read_zigzag};

const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
const I64: u8 = 6;
const DOUBLE: u8 = 7;
const BINARY: u8 = 8;
const LIST: u8 = 9;
const SET: u8 = 10;
const MAP: u8 = 11;
const STRUCT: u8 = 12;
const UUID: u8 = 13;
/// Parquet's own structs go eight deep.
const DEEPEST: usize = 64;

/// It is told each integer, and the length of each binary and list. The path is the field's number
/// in each struct from the outermost down.
pub type Visitor<'a> = &'a mut dyn FnMut(&[i16], i64) -> Result<()>;

/// Reads one struct to its end.
pub fn walk(input: &mut impl Read, visit: Visitor) -> Result<()> {
    Walker {
        input,
        visit,
        path: Vec::new(),
    }
    .value(STRUCT, 0)
}

struct Walker<'a, R> {
    input: &'a mut R,
    visit: Visitor<'a>,
    path: Vec<i16>,
}

impl<R: Read> Walker<'_, R> {
    fn value(&mut self, kind: u8, depth: usize) -> Result<()> {
        require!(
            depth <= DEEPEST,
            Damaged,
            "its description of itself never ends: the file is damaged"
        );
        match kind {
            TRUE | FALSE | BYTE => self.skip(1),
            I16..=I64 => (self.visit)(&self.path, read_zigzag(self.input)?),
            DOUBLE => self.skip(8),
            UUID => self.skip(16),
            BINARY => {
                let length = read_varint(self.input)?;
                (self.visit)(&self.path, length as i64)?;
                self.skip(length)
            }
            LIST | SET => self.list(depth),
            MAP => self.map(depth),
            STRUCT => self.fields(depth),
            _ => refuse!(
                Damaged,
                "its description of itself holds an unknown type: the file is damaged"
            ),
        }
    }

    fn fields(&mut self, depth: usize) -> Result<()> {
        let mut number = 0i16;
        while let [header @ 1..=u8::MAX] = read_array(self.input)? {
            number = match header >> 4 {
                0 => read_zigzag(self.input)? as i16,
                step => number.wrapping_add(step.into()),
            };
            // A boolean field is all in its header.
            if ![TRUE, FALSE].contains(&(header & 15)) {
                self.path.push(number);
                self.value(header & 15, depth + 1)?;
                self.path.pop();
            }
        }
        Ok(())
    }

    fn list(&mut self, depth: usize) -> Result<()> {
        let [header] = read_array(self.input)?;
        let length = match header >> 4 {
            15 => read_varint(self.input)?,
            short => short.into(),
        };
        (self.visit)(&self.path, length as i64)?;
        (0..length).try_for_each(|_| self.value(header & 15, depth + 1))
    }

    fn map(&mut self, depth: usize) -> Result<()> {
        let length = read_varint(self.input)?;
        let [kinds] = if length > 0 {
            read_array(self.input)?
        } else {
            [0]
        };
        for _ in 0..length {
            self.value(kinds >> 4, depth + 1)?;
            self.value(kinds & 15, depth + 1)?;
        }
        Ok(())
    }

    fn skip(&mut self, length: u64) -> Result<()> {
        let skipped = io::copy(&mut self.input.by_ref().take(length), &mut io::sink())?;
        require!(skipped == length, Damaged, "the file is cut short");
        Ok(())
    }
}
