//! Writes rows into `key=value` folders.
//!
//! Rows wait in memory, by folder, until there are too many; then each folder gets one more part file. So
//! memory is flat and only a few writers are ever open, however many partitions there are.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;

use crate::value;
use crate::value::Cell;
use crate::value::Style;
use crate::value::View;
use crate::value::flatten;
use crate::format;
use crate::format::WriteOptions;
use crate::format::partition_folder;
use crate::base::disk;
use crate::base::limits;
use crate::base::parallel;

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
    let keys =
        keys.iter().map(|key| value::find(&names, key, "--partition-by")).collect::<Result<Vec<_>>>()?;
    let kept: Vec<_> = (0..names.len()).filter(|index| !keys.contains(index)).collect();
    ensure!(!kept.is_empty(), "--partition-by takes every column, and leaves none for the files");
    let stored = SchemaRef::new(schema.project(&kept)?);
    disk::create_folder(root)?;
    // For each key as spelt, its folder and its waiting rows as (batch, row).
    let mut partitions: HashMap<Vec<u8>, (PathBuf, Vec<_>)> = HashMap::new();
    let (mut waiting, mut waiting_bytes, mut round, mut spelt) = (Vec::new(), 0, 0, Vec::new());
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
                    ensure!(
                        partitions.len() < limits::PARTITIONS,
                        "there would be more than the limit of {} partitions. Partition by a column with fewer values",
                        limits::PARTITIONS
                    );
                    let value = |view: &View| {
                        Some(view.get(row)).filter(|cell| *cell != Cell::Null).map(|cell| cell.to_string())
                    };
                    let folder = keys
                        .iter()
                        .zip(&views)
                        .map(|(key, view)| partition_folder(names[*key], value(view).as_deref()));
                    partitions
                        .insert(spelt.clone(), (root.join(folder.collect::<Result<PathBuf>>()?), Vec::new()));
                }
                partitions.get_mut(&spelt).into_iter().for_each(|(_, rows)| rows.push((waiting.len(), row)));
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
                let mut writer =
                    format::create(&folder.join(format!("part-m-{round:05}{suffix}")), &stored, options)?;
                rows.chunks(limits::BATCH_ROWS).try_for_each(|rows| {
                    writer.write(&arrow::compute::interleave_record_batch(&sources, rows)?)
                })?;
                writer.finish()
            })?;
            (waiting, waiting_bytes, round) = (Vec::new(), 0, round + 1);
        }
        if next.is_none() {
            // Where names ignore case, two partitions can be one folder, and one would have overwritten the other.
            let folders = disk::files(root, |_| true)?
                .iter()
                .map(|file| disk::parent(file).to_path_buf())
                .collect::<std::collections::HashSet<_>>();
            ensure!(
                folders.len() == partitions.len(),
                "two partition values differ only in letter case, which this disk cannot tell apart"
            );
            return Ok(());
        }
    }
}
