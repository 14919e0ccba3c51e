//! The `hdfs dfs` commands that list, print or measure files.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use anyhow::{Context, Result};
use arrow::array::RecordBatch;

use super::call::{Call, is_staging};
use crate::base::{disk, parallel, platform};
use crate::format::text::Lines;
use crate::format::{Codec, Dataset, Format, ReadOptions, Scan};
use crate::home::{Place, Side};
use crate::value::{self, Cell, Style, View, flatten};

fn entries(folder: &Place) -> Result<Vec<Place>> {
    Ok(disk::list(&folder.path)?
        .iter()
        .filter(|path| !is_staging(path))
        .map(|path| folder.below(path))
        .collect())
}

fn size_text(call: &Call, bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(4) as usize;
    if call.has('h') && power > 0 {
        format!(
            "{:.1} {}",
            bytes as f64 / 1024f64.powi(power as i32),
            ["K", "M", "G", "T"][power - 1]
        )
    } else {
        bytes.to_string()
    }
}

pub fn list(call: &Call, out: &mut dyn Write) -> Result<()> {
    for place in call.existing(&call.operands, Side::Hdfs)? {
        let listed = if !place.path.is_dir() || call.has('d') {
            vec![place]
        } else if call.has('R') || call.name == "-lsr" {
            let paths = disk::walk(&place.path, |path| !is_staging(path))?;
            paths.iter().skip(1).map(|path| place.below(path)).collect()
        } else {
            let listed = entries(&place)?;
            if !listed.is_empty() && !call.has('C') {
                writeln!(out, "Found {} items", listed.len())?;
            }
            listed
        };
        for entry in listed {
            if !call.has('C') {
                let metadata = entry.path.metadata()?;
                let permission = |(bit, letter): (usize, char)| {
                    if platform::mode(&metadata) & (0o400 >> bit) == 0 {
                        '-'
                    } else {
                        letter
                    }
                };
                let mode: String = "rwxrwxrwx".chars().enumerate().map(permission).collect();
                let (kind, replicas, bytes) = if metadata.is_dir() {
                    ('d', '-', 0)
                } else {
                    ('-', '1', metadata.len())
                };
                let modified = call
                    .workbench
                    .clock
                    .local(metadata.modified()?.into())
                    .format("%Y-%m-%d %H:%M");
                write!(
                    out,
                    "{kind}{mode}   {replicas} student supergroup {:>10} {modified} ",
                    size_text(call, bytes)
                )?;
            }
            writeln!(out, "{entry}")?;
        }
    }
    Ok(())
}

pub fn print(call: &Call, out: &mut dyn Write) -> Result<()> {
    let (lines, operands) = if call.has('n') {
        (
            Some(
                call.operands[0]
                    .parse::<usize>()
                    .context("-n takes a number of lines")?,
            ),
            &call.operands[1..],
        )
    } else {
        (None, &call.operands[..])
    };
    for place in call.existing(operands, Side::Hdfs)? {
        require!(
            !place.path.is_dir(),
            Invalid,
            "{place}: Is a directory. For the files in it, write '{place}/*'"
        );
        let mut file = File::open(&place.path).with_context(|| format!("cannot read {place}"))?;
        match call.name {
            "-text" => {
                decode(call, &place, file, out).with_context(|| format!("cannot read {place}"))?
            }
            "-head" => _ = io::copy(&mut file.take(1024), out)?,
            "-tail" => {
                // Hadoop shows the last kilobyte. -n is ours, and looks at the last mebibyte.
                let mut end = Vec::new();
                file.seek(SeekFrom::Start(
                    disk::size(&place.path)?.saturating_sub(if lines.is_some() {
                        1 << 20
                    } else {
                        1024
                    }),
                ))?;
                file.read_to_end(&mut end)?;
                let last: Vec<_> = end
                    .split_inclusive(|byte| *byte == b'\n')
                    .rev()
                    .take(lines.unwrap_or(usize::MAX))
                    .collect();
                out.write_all(&end[end.len() - last.concat().len()..])?;
            }
            _ => _ = io::copy(&mut file, out)?,
        }
    }
    Ok(())
}

/// Compressed text as text, a SequenceFile as a key and a value a line, and any other format as
/// JSON.
fn decode(call: &Call, place: &Place, file: File, out: &mut dyn Write) -> Result<()> {
    let format = Format::of(&place.path)?;
    if matches!(format, Format::Text | Format::Jsonl) {
        return Ok(io::copy(&mut Codec::of_file(&place.path)?.decoder(file)?, out).map(drop)?);
    }
    let dataset = Dataset::open(
        &call.workbench.home,
        place,
        &ReadOptions {
            log: call.workbench.log.clone(),
            ..ReadOptions::default()
        },
    )?;
    let names = value::names(&dataset.schema);
    let json = Lines::json(&names);
    let is_pair = names == ["key", "value"];
    let mut rows = 0;
    let numbered = dataset.read(&Scan::default())?.map(move |batch| {
        let batch = batch?;
        let first_row = rows;
        rows += batch.num_rows();
        Ok((first_row, batch))
    });
    let spell = move |(first_row, batch)| {
        let mut text = Vec::new();
        match format {
            Format::SequenceFile => write_pairs(&batch, (!is_pair).then_some(first_row), &mut text),
            _ => json.write_batch(&batch, &mut text),
        }
        .map(|()| text)
    };
    parallel::map_stream(numbered, spell).try_for_each(|text| Ok(out.write_all(&text?)?))
}

/// With `first_key`, the row's number is the key and its columns are the value.
fn write_pairs(batch: &RecordBatch, first_key: Option<usize>, out: &mut Vec<u8>) -> Result<()> {
    let batch = flatten(batch)?;
    let views = View::all(&batch)?;
    for row in 0..batch.num_rows() {
        let key = first_key.map(|first| Cell::Int((first + row) as i64));
        for (index, cell) in key
            .into_iter()
            .chain(views.iter().map(|view| view.get(row)))
            .enumerate()
        {
            match index {
                0 => {}
                1 => out.push(b'\t'),
                _ => out.push(b','),
            }
            if cell == Cell::Null {
                Cell::Text("null")
            } else {
                cell
            }
            .write(Style::Java, out);
        }
        out.push(b'\n');
    }
    Ok(())
}

pub fn sizes(call: &Call, out: &mut dyn Write) -> Result<()> {
    for place in call.existing(&call.operands, Side::Hdfs)? {
        let is_itemised = call.name == "-du" && !call.has('s') && place.path.is_dir();
        for entry in if is_itemised {
            entries(&place)?
        } else {
            vec![place]
        } {
            let (files, folders): (Vec<_>, Vec<_>) =
                disk::walk(&entry.path, |path| !is_staging(path))?
                    .into_iter()
                    .partition(|path| path.is_file());
            let bytes = size_text(call, disk::total_size(&files)?);
            match call.name {
                "-count" => writeln!(
                    out,
                    "{:>12} {:>12} {bytes:>18} {entry}",
                    folders.len(),
                    files.len()
                ),
                _ => writeln!(out, "{bytes}  {bytes}  {entry}"),
            }?;
        }
    }
    Ok(())
}
