//! Holds the source tree to its rules: imports point down the layers, and no two files import each
//! other.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use crate::workdir::{repository, tree};

/// From the top down. The modules of one layer do not know each other.
const LAYERS: &[&[&str]] = &[
    &["cli"],
    &["viva"],
    &["lab"],
    &["report"],
    &["sqoop", "flume"],
    &["sql"],
    &["convert", "hdfs"],
    &["db"],
    &["format"],
    &["value"],
    &["home"],
    &["base"],
];

type Module = Vec<String>;

/// Each file's module path, with its code. Comments and unit tests are left out.
fn sources() -> BTreeMap<Module, String> {
    let comment = Regex::new(r"(?m)^\s*//.*").unwrap();
    let mut sources = BTreeMap::new();
    for (path, bytes) in tree(&repository().join("src")) {
        let Some(stem) = path.strip_suffix(".rs").filter(|_| path.contains('/')) else {
            continue;
        };
        let text = String::from_utf8(bytes).unwrap();
        let code = text.split("#[cfg(test)]").next().unwrap();
        let module = stem
            .trim_end_matches("/mod")
            .split('/')
            .map(String::from)
            .collect();
        sources.insert(module, comment.replace_all(code, "").into_owned());
    }
    sources
}

/// Every path in a file that starts at `crate`, at `super` or at a child, as a path from the
/// crate's root.
fn paths_in(module: &Module, code: &str) -> Vec<Module> {
    let path = Regex::new(r"\b(\w+(?:::\w+)*)::(\w+|\{[^}]*\})").unwrap();
    let mut paths = Vec::new();
    for (_, [start, names]) in path.captures_iter(code).map(|found| found.extract()) {
        let start: Module = start.split("::").map(String::from).collect();
        let from_root = match start[0].as_str() {
            "crate" => start[1..].to_vec(),
            "super" => [&module[..module.len() - 1], &start[1..]].concat(),
            child if code.contains(&format!("mod {child};")) => [&module[..], &start].concat(),
            _ => continue,
        };
        for name in names
            .trim_matches(['{', '}'])
            .split(',')
            .filter_map(|item| item.split_whitespace().next())
        {
            paths.push([&from_root[..], &[name.to_string()]].concat());
        }
    }
    paths
}

/// Pairs of a file and a file that it imports from. A name that a `mod.rs` passes on counts for
/// both files.
fn imports() -> BTreeSet<(Module, Module)> {
    let sources = sources();
    let paths: BTreeMap<_, _> = sources
        .iter()
        .map(|(module, code)| (module.clone(), paths_in(module, code)))
        .collect();
    let file_of = |path: &Module| {
        (1..=path.len())
            .rev()
            .map(|length| path[..length].to_vec())
            .find(|start| sources.contains_key(start))
    };
    let mut imports = BTreeSet::new();
    for (module, used) in &paths {
        for path in used {
            let Some(file) = file_of(path) else { continue };
            let is_passed_on =
                |inner: &&Module| inner.starts_with(&file) && inner.last() == path.get(file.len());
            let origin = paths[&file].iter().find(is_passed_on).and_then(file_of);
            for target in [Some(file), origin]
                .into_iter()
                .flatten()
                .filter(|target| target != module)
            {
                imports.insert((module.clone(), target));
            }
        }
    }
    assert!(imports.len() > 500, "the imports were not found");
    imports
}

#[test]
fn imports_point_down_the_layers() {
    let layer = |module: &Module| {
        let found = LAYERS
            .iter()
            .position(|layer| layer.contains(&module[0].as_str()));
        found.unwrap_or_else(|| panic!("{} is in no layer", module[0]))
    };
    for (from, to) in imports() {
        assert!(
            from[0] == to[0] || layer(&from) < layer(&to),
            "{from:?} uses {to:?}"
        );
    }
}

#[test]
fn no_two_files_import_each_other() {
    let imports = imports();
    let circles: Vec<_> = imports
        .iter()
        .filter(|(from, to)| imports.contains(&(to.clone(), from.clone())))
        .collect();
    assert!(circles.is_empty(), "{circles:?}");
}
