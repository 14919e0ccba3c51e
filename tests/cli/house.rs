//! The manual's commands, and the set-up of the workbench.

use crate::workdir::{SAMPLE, Workdir, repository, tree};

#[test]
#[cfg(unix)]
fn the_commands_in_the_manual_run() {
    let pages = tree(&repository().join("docs"));
    let readme = (
        "README.md".to_string(),
        std::fs::read(repository().join("README.md")).unwrap(),
    );
    for (name, page) in pages.iter().chain([&readme]) {
        let dir = Workdir::new();
        let page = String::from_utf8_lossy(page);
        for (name, bytes) in pages.iter() {
            dir.write(&format!("docs/{name}"), bytes);
        }
        // Building, testing and installing are CI's own steps.
        let blocks = page.split("```sh\n").skip(1).map(|rest| {
            rest.split("\n```")
                .next()
                .unwrap()
                .replace("cargo run --release --", "ingestlab")
        });
        let script: String = blocks
            .flat_map(|block| {
                block
                    .lines()
                    .filter(|line| !line.starts_with("cargo "))
                    .map(|line| format!("{line}\n"))
                    .collect::<Vec<_>>()
            })
            .collect();
        let output = dir.attempt_script(&script);
        assert!(
            output.status.success(),
            "{name}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}

#[test]
fn the_readmes_excerpt_is_real_output() {
    let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
    let lab = Workdir::new().run("lab 2");
    assert!(
        lab.contains(
            readme
                .split("```text\n")
                .nth(1)
                .unwrap()
                .split("```")
                .next()
                .unwrap()
        )
    );
}

#[test]
#[cfg(unix)]
fn a_courses_script_runs_unchanged_after_the_shell_set_up() {
    let dir = Workdir::new();
    dir.write(
        "course.sh",
        format!(
            "sqoop-import {SAMPLE} --table orders -m 1\nflume-ng version >/dev/null\n\
             hadoop fs -cat orders/part-m-00000 | wc -l\n"
        ),
    );
    assert_eq!(
        dir.script("eval \"$(ingestlab shell)\"; bash -e course.sh")
            .trim(),
        "90"
    );
}

#[test]
fn completions_know_the_labs_options() {
    assert!(
        Workdir::new()
            .run("completions bash")
            .contains("--roll-count")
    );
}

#[test]
fn home_says_where_it_is() {
    let dir = Workdir::new();
    assert_eq!(
        std::path::Path::new(dir.run("home").trim_end()),
        dir.path("").canonicalize().unwrap().join("home")
    );
}

#[test]
fn reset_restores_the_sample_database() {
    let dir = Workdir::new();
    dir.run(&format!("sqoop eval {SAMPLE} -e 'DROP TABLE orders'"));
    dir.run("reset");
    assert_eq!(
        dir.run("sql 'SELECT COUNT(*) AS n FROM orders' --format csv"),
        "n\n90\n"
    );
}

#[test]
fn piped_output_has_no_colour() {
    let dir = Workdir::new();
    assert!(
        ["", "--help", "lab 1"]
            .iter()
            .all(|line| !dir.run(line).contains('\x1b'))
    );
}
