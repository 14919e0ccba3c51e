//! Writes rows into `key=value` folders.
//!
//! Rows wait in memory, by folder, until there are too many; then each folder gets one more part
//! file. So memory is flat and only a few writers are ever open, however many partitions there are.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;
use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;

use crate::base::{disk, limits, parallel};
use crate::format::{self, WriteOptions, partition_folder};
use crate::value::{self, Cell, Style, View, flatten};

const WAITING_BYTES: usize = 96 << 20;

pub fn write(
    batches: &mut dyn Iterator<Item = Result<RecordBatch>>,
    schema: &SchemaRef,
    keys: &[String],
    root: &Path,
    suffix: &str,
    options: &WriteOptions,
) -> Result<()> {
    let names = value::names(schema);
    let keys = keys
        .iter()
        .map(|key| value::find(&names, key, "--partition-by"))
        .collect::<Result<Vec<_>>>()?;
    let kept: Vec<_> = (0..names.len())
        .filter(|index| !keys.contains(index))
        .collect();
    require!(
        !kept.is_empty(),
        Invalid,
        "--partition-by takes every column, and leaves none for the files"
    );
    let stored = SchemaRef::new(schema.project(&kept)?);
    disk::create_folder(root)?;
    // For each key as spelt, its folder and its waiting rows as (batch, row).
    let mut partitions: HashMap<Vec<u8>, (PathBuf, Vec<_>)> = HashMap::new();
    let mut waiting = Vec::new();
    let mut waiting_bytes = 0;
    let mut round = 0;
    let mut spelt = Vec::new();
    loop {
        let next = batches.next().transpose()?;
        if let Some(batch) = &next {
            let key_columns = flatten(&batch.project(&keys)?)?;
            let views = View::all(&key_columns)?;
            for row in 0..batch.num_rows() {
                spelt.clear();
                for cell in views.iter().map(|view| view.get(row)) {
                    cell.write(Style::Plain, &mut spelt);
                    spelt.push(if cell == Cell::Null { 0xfe } else { 0xff });
                }
                if !partitions.contains_key(&spelt) {
                    require!(
                        partitions.len() < limits::PARTITIONS,
                        OverLimit,
                        "there would be more than the limit of {} partitions. Partition by a \
                         column with fewer values",
                        limits::PARTITIONS
                    );
                    let value = |view: &View| {
                        Some(view.get(row))
                            .filter(|cell| *cell != Cell::Null)
                            .map(|cell| cell.to_string())
                    };
                    let folder = keys
                        .iter()
                        .zip(&views)
                        .map(|(key, view)| partition_folder(names[*key], value(view).as_deref()));
                    partitions.insert(
                        spelt.clone(),
                        (root.join(folder.collect::<Result<PathBuf>>()?), Vec::new()),
                    );
                }
                if let Some((_, rows)) = partitions.get_mut(&spelt) {
                    rows.push((waiting.len(), row));
                }
            }
            waiting_bytes += batch.get_array_memory_size() + 16 * batch.num_rows();
            waiting.push(batch.project(&kept)?);
        }
        if next.is_none() || waiting_bytes >= WAITING_BYTES {
            let due: BTreeMap<_, _> = partitions
                .values_mut()
                .filter(|(_, rows)| !rows.is_empty())
                .map(|(folder, rows)| (folder.clone(), std::mem::take(rows)))
                .collect();
            let sources: Vec<_> = waiting.iter().collect();
            parallel::map_parallel(due, |(folder, rows)| {
                let mut writer = format::create(
                    &folder.join(format!("part-m-{round:05}{suffix}")),
                    &stored,
                    options,
                )?;
                rows.chunks(limits::BATCH_ROWS).try_for_each(|rows| {
                    writer.write(&arrow::compute::interleave_record_batch(&sources, rows)?)
                })?;
                writer.finish()
            })?;
            waiting = Vec::new();
            waiting_bytes = 0;
            round += 1;
        }
        if next.is_none() {
            // Where names ignore case, two partitions can be one folder, and one would have
            // overwritten the other.
            let folders = disk::files(root, |_| true)?
                .iter()
                .map(|file| disk::parent(file).to_path_buf())
                .collect::<std::collections::HashSet<_>>();
            require!(
                folders.len() == partitions.len(),
                Protected,
                "two partition values differ only in letter case, which this disk cannot tell apart"
            );
            return Ok(());
        }
    }
}
