//! The `hdfs dfs` commands that make, copy, move or remove files.

use std::fs::{self, File};
use std::io::{self, Write};

use anyhow::{Context, Result};

use super::call::{Call, is_staging};
use crate::base::{disk, platform};
use crate::home::{Place, Side, Staging};

pub fn make(call: &Call) -> Result<()> {
    for typed in &call.operands {
        let place = call.workbench.home.place(typed, Side::Hdfs)?;
        call.workbench.home.check_writable(&place)?;
        if call.name != "-mkdir" {
            disk::create_folder(disk::parent(&place.path))?;
            File::options()
                .create(true)
                .append(true)
                .open(&place.path)
                .with_context(|| format!("cannot create {place}"))?;
            continue;
        }
        // A class's cluster has /user/NAME already, so missing parents are made with or without -p.
        require!(
            call.has('p') || !place.path.exists(),
            Protected,
            "{place}: File exists"
        );
        disk::create_folder(&place.path)?;
    }
    Ok(())
}

pub fn remove(call: &Call, out: &mut dyn Write) -> Result<()> {
    let places = if call.has('f') {
        call.operands
            .iter()
            .map(|typed| call.matches(typed, Side::Hdfs))
            .collect::<Result<Vec<_>>>()?
            .concat()
    } else {
        call.existing(&call.operands, Side::Hdfs)?
    };
    for place in &places {
        call.workbench.home.check_removable(place)?;
        if call.name == "-rmdir" {
            require!(
                disk::list(&place.path)?.is_empty(),
                Protected,
                "{place}: Directory is not empty"
            );
        } else {
            require!(
                call.has('r') || call.has('R') || call.name == "-rmr" || !place.path.is_dir(),
                Protected,
                "{place}: Is a directory. Add -r"
            );
        }
    }
    for place in places.iter().filter(|place| place.path.exists()) {
        // One rename takes it all away, even if the deleting is interrupted.
        let staging = Staging::begin(&call.workbench.home, place)?;
        fs::rename(&place.path, staging.scratch("removed"))
            .with_context(|| format!("cannot remove {place}"))?;
        writeln!(out, "Deleted {place}")?;
    }
    Ok(())
}

pub fn transfer(call: &Call) -> Result<()> {
    let (from, to) = match call.name {
        "-cp" | "-mv" => (Side::Hdfs, Side::Hdfs),
        "-get" | "-copyToLocal" => (Side::Hdfs, Side::Local),
        _ => (Side::Local, Side::Hdfs),
    };
    let home = &call.workbench.home;
    let is_move = matches!(call.name, "-mv" | "-moveFromLocal");
    let (destination, sources) = match call.operands.split_last() {
        Some((last, sources)) if !sources.is_empty() => (*last, sources),
        _ => (".", &call.operands[..]),
    };
    let folder = home.place(destination, to)?;
    if sources == ["-"] {
        require!(
            call.has('f') || !folder.path.exists(),
            Protected,
            "{folder}: File exists. Add -f to replace it"
        );
        return concatenate(call);
    }
    let sources = call.existing(sources, from)?;
    let is_into = folder.path.is_dir() || destination.ends_with('/');
    require!(
        is_into || sources.len() == 1,
        Invalid,
        "{folder}: Is not a directory, and there are several files to put in it"
    );
    for source in sources {
        let target = if is_into {
            folder.join(&disk::name(if source.is_link {
                source.shown.as_ref()
            } else {
                &source.path
            }))
        } else {
            folder.clone()
        };
        require!(
            !target.path.starts_with(&source.path) && !source.path.starts_with(&target.path),
            Protected,
            "{source} and {target} are the same, or one is inside the other"
        );
        let staging = Staging::begin(home, &target)?;
        require!(
            !target.path.exists() || (call.has('f') && !target.path.is_dir()),
            Protected,
            "{target}: File exists{}",
            if target.path.is_dir() {
                ""
            } else {
                ". Add -f to replace it"
            }
        );
        home.check_removable(&target)?;
        if is_move {
            home.check_removable(&source)?;
            if fs::rename(&source.path, &target.path).is_ok() {
                continue;
            }
        }
        for path in disk::walk(&source.path, |path| !is_staging(path))? {
            let copy = path
                .strip_prefix(&source.path)?
                .iter()
                .fold(staging.output(), |copy, part| copy.join(part));
            let copied = if path.is_dir() {
                fs::create_dir_all(&copy)
            } else {
                io::copy(&mut File::open(&path)?, &mut File::create(&copy)?).map(drop)
            };
            copied.with_context(|| format!("cannot copy {} to {target}", source.below(&path)))?;
        }
        staging.replace(Vec::new())?;
        if is_move {
            disk::remove(&source.path)?;
        }
    }
    Ok(())
}

pub fn concatenate(call: &Call) -> Result<()> {
    let (from, to) = if call.name == "-getmerge" {
        (Side::Hdfs, Side::Local)
    } else {
        (Side::Local, Side::Hdfs)
    };
    let (sources, last) = call.operands.split_at(call.operands.len() - 1);
    let target: Place = call.workbench.home.place(last[0], to)?;
    call.workbench.home.check_removable(&target)?;
    require!(
        !target.path.is_dir(),
        Protected,
        "{target}: Is a directory. Name a file"
    );
    let is_piped = sources == ["-"];
    let places = if is_piped {
        Vec::new()
    } else {
        call.existing(sources, from)?
    };
    let files = places
        .iter()
        .map(|place| disk::data_files(&place.path))
        .collect::<Result<Vec<_>>>()?
        .concat();
    require!(
        !files.contains(&target.path),
        Protected,
        "{target} is one of the files to be joined"
    );
    let staging = Staging::begin(&call.workbench.home, &target)?;
    // Appending must keep the file's identity, by which an agent may be following it.
    let is_in_place = call.name == "-appendToFile";
    let mut joined = File::options()
        .create(true)
        .append(true)
        .open(if is_in_place {
            target.path.clone()
        } else {
            staging.output()
        })?;
    if is_piped {
        io::copy(&mut call.workbench.console.input(), &mut joined)?;
    }
    for file in files {
        io::copy(&mut File::open(file)?, &mut joined)?;
        joined.write_all(if call.has('l') { b"\n" } else { b"" })?;
    }
    if is_in_place {
        Ok(())
    } else {
        staging.replace(Vec::new())
    }
}

pub fn set_mode(call: &Call) -> Result<()> {
    for place in call.existing(&call.operands[1..], Side::Hdfs)? {
        call.workbench.home.check_writable(&place)?;
        for path in disk::walk(&place.path, |_| call.has('R'))? {
            let mode = changed_mode(platform::mode(&path.metadata()?), call.operands[0])?;
            // HDFS lets its superuser in whatever the mode, and the workbench must still be able to
            // clear its folders.
            platform::set_mode(&path, mode | if path.is_dir() { 0o700 } else { 0o400 })?;
        }
    }
    Ok(())
}

/// `typed` is octal, or clauses such as `go-w,u+x`.
fn changed_mode(mut mode: u32, typed: &str) -> Result<u32> {
    if let Ok(octal @ ..0o10000) = u32::from_str_radix(typed, 8) {
        return Ok(octal & 0o777);
    }
    for clause in typed.split(',') {
        let bits = |letters: &str, names: &str, values: &[u32]| {
            letters
                .chars()
                .try_fold(0, |bits, letter| Some(bits | values[names.find(letter)?]))
        };
        let parts = clause
            .split_once(['+', '-', '='])
            .map(|(who, what)| (if who.is_empty() { "a" } else { who }, what));
        let Some((who, what)) = parts.and_then(|(who, what)| {
            bits(who, "ugoa", &[0o700, 0o70, 0o7, 0o777]).zip(bits(
                what,
                "rwx",
                &[0o444, 0o222, 0o111],
            ))
        }) else {
            refuse!(
                Invalid,
                "{typed} is not a mode. Write one such as 400 or go-rwx"
            );
        };
        mode = if clause.contains('-') {
            mode & !(who & what)
        } else {
            (mode & if clause.contains('=') { !who } else { !0 }) | (who & what)
        };
    }
    Ok(mode)
}
