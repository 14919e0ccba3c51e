//! `convert --pack` and `--unpack`: stores many small files in one SequenceFile, with each name as
//! a key and each whole file as a value.

use std::path::{Component, Path};

use anyhow::{Context, Result};

use crate::base::{disk, limits, words};
use crate::format::sequencefile::{PairReader, Writable};
use crate::format::{self, Meter, WriteOptions};
use crate::home::Place;
use crate::value::{BatchBuilder, Cell, Column, Kind, schema_of};

pub fn pack(folder: &Place, output: &Path, options: &WriteOptions) -> Result<u64> {
    require!(
        folder.path.is_dir(),
        Invalid,
        "--pack takes a folder, and {folder} is a file"
    );
    let columns = [
        Column::new("key", Kind::Text),
        Column::new("value", Kind::Bytes),
    ];
    let files = disk::files(&folder.path, |_| true)?;
    let mut writer = format::create(output, &schema_of(&columns), options)?;
    let mut batch = BatchBuilder::new(&columns);
    for file in &files {
        let name = file
            .strip_prefix(&folder.path)?
            .iter()
            .map(|part| part.to_str())
            .collect::<Option<Vec<_>>>();
        let name = name
            .with_context(|| format!("the name of {} is not UTF-8", folder.below(file)))?
            .join("/");
        require!(
            disk::size(file)? < limits::BLOCK_BYTES as u64 - 8,
            OverLimit,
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
        let mut pairs = PairReader::open(&packed.path, &Meter::default())?;
        let mut files = 0;
        let key = Writable::of_class(&pairs.header.key_class);
        let value = Writable::of_class(&pairs.header.value_class);
        disk::create_folder(folder)?;
        while let Some((name, content)) = pairs.next_pair()? {
            let name = String::from_utf8(key.payload(name)?.into_owned())?;
            let is_inside = !name.is_empty()
                && Path::new(&name)
                    .components()
                    .all(|part| matches!(part, Component::Normal(_)));
            require!(
                is_inside && !folder.join(&name).exists(),
                Damaged,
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
