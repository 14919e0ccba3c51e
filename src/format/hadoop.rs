//! The small encodings that Hadoop's files are made of.
//!
//! Fixed integers are big-endian. A *vint* from -112 to 127 is that one byte; any other is a byte
//! that gives the sign and the length, then the magnitude, inverted if negative. *Text* is a vint
//! length, then UTF-8.

use std::io::{ErrorKind, Read};

use anyhow::Result;

use crate::base::limits;

const CUT_SHORT: &str = "the file is cut short";

pub fn write_vint(value: i64, out: &mut Vec<u8>) {
    if (-112..=127).contains(&value) {
        return out.push(value as u8);
    }
    let (magnitude, base) = if value < 0 {
        (!value, -120)
    } else {
        (value, -112)
    };
    let length = 8 - magnitude.leading_zeros() as usize / 8;
    out.push((base - length as i8) as u8);
    out.extend_from_slice(&magnitude.to_be_bytes()[8 - length..]);
}

pub fn write_text(bytes: &[u8], out: &mut Vec<u8>) {
    write_vint(bytes.len() as i64, out);
    out.extend_from_slice(bytes);
}

/// A `BytesWritable`: an i32 length, then the bytes.
#[inline]
pub fn write_sized(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(&(bytes.len() as i32).to_be_bytes());
    out.extend_from_slice(bytes);
}

#[inline]
pub fn read_array<const N: usize>(input: &mut impl Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map_err(|error| {
        if error.kind() == ErrorKind::UnexpectedEof {
            refusal!(Damaged, "{CUT_SHORT}")
        } else {
            error.into()
        }
    })?;
    Ok(bytes)
}

/// Not Hadoop's vint, but the one of Avro, Thrift and Protobuf: seven bits in each byte, the lowest
/// first.
pub fn read_varint(input: &mut impl Read) -> Result<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let [byte] = read_array(input)?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(value);
        }
    }
    refuse!(Damaged, "a number does not end: the file is damaged")
}

/// A varint with a sign: 0, -1, 1, -2 are stored as 0, 1, 2, 3.
pub fn read_zigzag(input: &mut impl Read) -> Result<i64> {
    let zigzag = read_varint(input)?;
    Ok((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
}

pub fn read_i32(input: &mut impl Read) -> Result<i32> {
    read_array(input).map(i32::from_be_bytes)
}

pub fn read_i64(input: &mut impl Read) -> Result<i64> {
    read_array(input).map(i64::from_be_bytes)
}

pub fn read_vint(input: &mut impl Read) -> Result<i64> {
    let first = i8::from_be_bytes(read_array(input)?);
    if first >= -112 {
        return Ok(first.into());
    }
    let mut magnitude = 0i64;
    for _ in 0..(if first < -120 {
        -120 - first
    } else {
        -112 - first
    }) {
        magnitude = magnitude << 8 | i64::from(read_array::<1>(input)?[0]);
    }
    Ok(if first < -120 { !magnitude } else { magnitude })
}

/// Memory grows with the bytes that are really there, not with the length that the file claims.
pub fn read_into(
    input: &mut impl Read,
    length: i64,
    what: &str,
    bytes: &mut Vec<u8>,
) -> Result<()> {
    let length = limits::declared(length, what)?;
    bytes.reserve(length.min(limits::BATCH_BYTES));
    let found = input.take(length as u64).read_to_end(bytes)?;
    require!(
        found == length,
        Damaged,
        "{CUT_SHORT}: {what} has {found} of its {length} bytes"
    );
    Ok(())
}

pub fn read_bytes(input: &mut impl Read, length: i64, what: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    read_into(input, length, what, &mut bytes)?;
    Ok(bytes)
}

pub fn read_text(input: &mut impl Read) -> Result<String> {
    let length = read_vint(input)?;
    Ok(String::from_utf8(read_bytes(input, length, "a string")?)?)
}

/// Takes `length` bytes from the front of a buffer.
#[inline]
pub fn take<'a>(rest: &mut &'a [u8], length: i64) -> Result<&'a [u8]> {
    usize::try_from(length)
        .ok()
        .and_then(|length| rest.split_off(..length))
        .ok_or_else(|| refusal!(Damaged, "a value is longer than its record"))
}

pub fn take_text<'a>(rest: &mut &'a [u8]) -> Result<&'a [u8]> {
    let length = read_vint(rest)?;
    take(rest, length)
}

pub fn take_sized<'a>(rest: &mut &'a [u8]) -> Result<&'a [u8]> {
    let length = read_i32(rest)?;
    take(rest, length.into())
}
