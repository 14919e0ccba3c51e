//! The small-files cure that SequenceFile was made for: names as keys, whole files as values.

use std::path::{Component, Path};

use anyhow::{Context, Result, ensure};

use crate::value::BatchBuilder;
use crate::value::Cell;
use crate::value::Column;
use crate::value::Kind;
use crate::value::schema_of;
use crate::format::sequencefile::PairReader;
use crate::format::sequencefile::Writable;
use crate::format;
use crate::format::Meter;
use crate::format::WriteOptions;
use crate::home::Place;
use crate::base::disk;
use crate::base::limits;
use crate::base::words;

pub fn pack(folder: &Place, output: &Path, options: &WriteOptions) -> Result<u64> {
    ensure!(folder.path.is_dir(), "--pack takes a folder, and {folder} is a file");
    let (columns, files) = (
        [Column::new("key", Kind::Text), Column::new("value", Kind::Bytes)],
        disk::files(&folder.path, |_| true)?,
    );
    let (mut writer, mut batch) =
        (format::create(output, &schema_of(&columns), options)?, BatchBuilder::new(&columns));
    for file in &files {
        let name =
            file.strip_prefix(&folder.path)?.iter().map(|part| part.to_str()).collect::<Option<Vec<_>>>();
        let name =
            name.with_context(|| format!("the name of {} is not UTF-8", folder.below(file)))?.join("/");
        ensure!(
            disk::size(file)? < limits::BLOCK_BYTES as u64 - 8,
            "{name} is no small file: one value holds less than {} bytes",
            limits::BLOCK_BYTES
        );
        if batch.push_row([Cell::Text(&name), Cell::Bytes(&std::fs::read(file)?)])? {
            writer.write(&batch.finish()?)?;
        }
    }
    writer.write(&batch.finish()?)?;
    writer.finish()?;
    Ok(files.len() as u64)
}

pub fn unpack(packed: &Place, folder: &Path) -> Result<u64> {
    let unpack = || {
        let (mut pairs, mut files) = (PairReader::open(&packed.path, &Meter::default())?, 0);
        let (key, value) =
            (Writable::of_class(&pairs.header.key_class), Writable::of_class(&pairs.header.value_class));
        disk::create_folder(folder)?;
        while let Some((name, content)) = pairs.next()? {
            let name = String::from_utf8(key.payload(name)?.into_owned())?;
            let is_inside = !name.is_empty()
                && Path::new(&name).components().all(|part| matches!(part, Component::Normal(_)));
            ensure!(
                is_inside && !folder.join(&name).exists(),
                "the key {} is not a new file name inside the folder",
                words::excerpt(&name)
            );
            disk::create_folder(disk::parent(&folder.join(&name)))?;
            std::fs::write(folder.join(&name), value.payload(content)?)?;
            files += 1;
        }
        Ok(files)
    };
    unpack().with_context(|| format!("cannot unpack {packed}"))
}
