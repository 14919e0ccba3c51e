//! Decodes ORC's runs of unsigned integers, in which it stores the lengths of strings and lists.
//!
//! The library keeps its own decoder private. The two top bits of a run's first byte say which form
//! it has:
//!
//! ```text
//! version 1   0x  a run: count - 3, an i8 step, a varint start
//!             1x  literals: -count, and varints
//! version 2   00  short repeat: 3 bits of width in bytes - 1, 3 bits of count - 3, the value
//!             01  direct: 5 bits of width, 9 bits of count - 1, packed values
//!             10  patched: as direct, with a base to add, and high bits for a few large values
//!             11  delta: as direct, with a varint start, a zigzag first step, and packed steps
//! ```

use anyhow::Result;

use crate::format::hadoop::{read_array, read_varint, read_zigzag};

/// The width in bits that each 5-bit code stands for.
const WIDTHS: [usize; 32] = [
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28,
    30, 32, 40, 48, 56, 64,
];

pub fn each_run(
    mut stream: &[u8],
    is_version_2: bool,
    mut visit: impl FnMut(&[u64]) -> Result<()>,
) -> Result<()> {
    while !stream.is_empty() {
        visit(&if is_version_2 {
            version_2(&mut stream)
        } else {
            version_1(&mut stream)
        }?)?;
    }
    Ok(())
}

fn steady(start: u64, step: i64, count: usize) -> Vec<u64> {
    (0..count as i64)
        .map(|index| start.wrapping_add_signed(step.wrapping_mul(index)))
        .collect()
}

fn version_1(input: &mut &[u8]) -> Result<Vec<u64>> {
    let [header] = read_array(input)?;
    if header >= 0x80 {
        return (0..header.wrapping_neg())
            .map(|_| read_varint(input))
            .collect();
    }
    let step = i8::from_be_bytes(read_array(input)?);
    Ok(steady(
        read_varint(input)?,
        step.into(),
        usize::from(header) + 3,
    ))
}

fn version_2(input: &mut &[u8]) -> Result<Vec<u64>> {
    let [header] = read_array(input)?.map(usize::from);
    if header >> 6 == 0 {
        return Ok(unpack(input, 8 * ((header >> 3) + 1), 1)?.repeat((header & 7) + 3));
    }
    let width_code = header >> 1 & 31;
    let [low_count] = read_array(input)?.map(usize::from);
    let count = ((header & 1) << 8 | low_count) + 1;
    match header >> 6 {
        1 => unpack(input, WIDTHS[width_code], count),
        2 => patched(input, WIDTHS[width_code], count),
        _ => delta(input, width_code, count),
    }
}

fn patched(input: &mut &[u8], width: usize, count: usize) -> Result<Vec<u64>> {
    let [third, fourth] = read_array(input)?.map(usize::from);
    let base_bits = 8 * ((third >> 5) + 1);
    let patch_bits = WIDTHS[third & 31];
    let gap_bits = (fourth >> 5) + 1;
    let Some(entry_bits) = WIDTHS
        .into_iter()
        .find(|bits| *bits >= gap_bits + patch_bits)
    else {
        refuse!(Damaged, "a run of lengths is damaged")
    };
    // The base's top bit is its sign.
    let stored_base = unpack(input, base_bits, 1)?[0];
    let magnitude = (stored_base & !(1 << (base_bits - 1))) as i64;
    let base = if stored_base >> (base_bits - 1) == 1 {
        -magnitude
    } else {
        magnitude
    };
    let mut values = unpack(input, width, count)?;
    let mut index = 0;
    for entry in unpack(input, entry_bits, fourth & 31)? {
        index += (entry >> patch_bits) as usize;
        if let Some(value) = values.get_mut(index) {
            *value |= (entry & ((1 << patch_bits) - 1)).unbounded_shl(width as u32);
        }
    }
    Ok(values
        .into_iter()
        .map(|value| value.wrapping_add_signed(base))
        .collect())
}

fn delta(input: &mut &[u8], width_code: usize, count: usize) -> Result<Vec<u64>> {
    let start = read_varint(input)?;
    let first_step = read_zigzag(input)?;
    if width_code == 0 {
        return Ok(steady(start, first_step, count));
    }
    let mut last = start.wrapping_add_signed(first_step);
    let mut values = vec![start, last];
    for step in unpack(input, WIDTHS[width_code], count.saturating_sub(2))? {
        last = if first_step < 0 {
            last.wrapping_sub(step)
        } else {
            last.wrapping_add(step)
        };
        values.push(last);
    }
    Ok(values)
}

/// Values of `width` bits each, with the highest bit first.
fn unpack(input: &mut &[u8], width: usize, count: usize) -> Result<Vec<u64>> {
    let mut values = Vec::with_capacity(count);
    let mut held = 0u128;
    let mut held_bits = 0;
    for _ in 0..count {
        while held_bits < width {
            held = held << 8 | u128::from(u8::from_be_bytes(read_array(input)?));
            held_bits += 8;
        }
        held_bits -= width;
        values.push((held >> held_bits) as u64);
        held &= (1 << held_bits) - 1;
    }
    Ok(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(stream: &str, is_version_2: bool) -> Vec<u64> {
        let mut values = Vec::new();
        let keep = |run: &[u64]| {
            values.extend(run);
            Ok(())
        };
        each_run(&hex::decode(stream).unwrap(), is_version_2, keep).unwrap();
        values
    }

    /// The bytes and the values are those of the ORC specification's own examples.
    #[test]
    fn each_form_of_run_gives_the_values_in_the_specification() {
        assert_eq!(decoded("610007", false), [7; 100]);
        assert_eq!(
            decoded("61ff64", false),
            (1..=100).rev().collect::<Vec<_>>()
        );
        assert_eq!(decoded("fb020306070b", false), [2, 3, 6, 7, 11]);
        assert_eq!(decoded("0a2710", true), [10_000; 5]);
        assert_eq!(
            decoded("5e035ca1ab1edeadbeef", true),
            [23_713, 43_806, 57_005, 48_879]
        );
        assert_eq!(
            decoded("c609020222424246", true),
            [2, 3, 5, 7, 11, 13, 17, 19, 23, 29]
        );
        let patched = decoded(
            "8e132b2107d01e00147028323c46505a646e78828c96a0aab4befce8",
            true,
        );
        assert_eq!(patched[..5], [2030, 2000, 2020, 1_000_000, 2040]);
        assert_eq!(patched[19], 2190);
    }
}
