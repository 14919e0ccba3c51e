//! A home that a released ingestlab wrote must open whole in this one.
//!
//! `tests/fixtures/format-1` has format 1 of every store. In it, a saved job has imported the nine
//! items of `stock`, `orders` has been cut to seven rows, three orders are in a Hive table, and one
//! viva question has been missed. An agent read the four lines of `app.log` into a file channel,
//! and was killed after it had delivered two.

use crate::workdir::{SAMPLE, Workdir, repository, tree};

/// Where the fixture was when it was written, and the inode that its log had there.
#[cfg(unix)]
const OLD_FOLDER: &str = "/home/student/old/";
#[cfg(unix)]
const OLD_INODE: &str = "805085";

fn released() -> Workdir {
    let dir = Workdir::new();
    for (name, bytes) in tree(&repository().join("tests/fixtures/format-1")) {
        dir.write(&name, bytes);
    }
    dir
}

#[test]
fn a_saved_job_goes_on_from_its_last_value_with_its_own_flags() {
    let dir = released();
    dir.run(&format!(
        "sqoop eval {SAMPLE} -e \"INSERT INTO stock VALUES (10, 'Soap', 3, '2025-08-03')\""
    ));
    dir.run("sqoop job --exec new-stock");
    assert_eq!(
        dir.run("hdfs dfs -text stock/part-m-00001.gz"),
        "10|Soap|3|2025-08-03 00:00:00.0\n"
    );
}

#[test]
fn imported_text_keeps_its_columns() {
    assert_eq!(
        released().sql("SELECT SUM(item_id) FROM t", "hdfs:///user/student/stock"),
        "45"
    );
}

#[test]
fn a_hive_table_can_be_queried() {
    assert_eq!(
        released().run("sql 'SELECT SUM(order_id) AS n FROM kept' --format csv"),
        "n\n6\n"
    );
}

#[test]
fn the_sample_database_keeps_a_students_changes() {
    assert_eq!(
        released().run("sql 'SELECT COUNT(*) AS n FROM orders' --format csv"),
        "n\n7\n"
    );
}

#[test]
fn viva_progress_is_kept() {
    let dir = released();
    assert_ne!(
        dir.run("viva progress"),
        Workdir::new().run("viva progress")
    );
    assert!(dir.run("viva progress").contains("splits"));
}

#[test]
#[cfg(unix)]
fn a_killed_agent_goes_on_from_its_channel_its_position_and_its_journal() {
    use std::os::unix::fs::MetadataExt;

    // The position file and the journal name their files, which have moved with the fixture.
    let dir = released();
    let folder = format!("{}/", dir.path("").canonicalize().unwrap().display());
    let inode = dir.path("app.log").metadata().unwrap().ino().to_string();
    for (name, _) in tree(&dir.path(""))
        .iter()
        .filter(|(name, _)| name.contains(".json"))
    {
        dir.write(
            name,
            dir.read(name)
                .replace(OLD_INODE, &inode)
                .replace(OLD_FOLDER, &folder),
        );
    }
    dir.write("app.log", dir.read("app.log") + "five\n");
    dir.run("flume-ng agent -f a.conf --until-idle");
    assert_eq!(
        dir.run("hdfs dfs -cat '/out/*'"),
        "one\ntwo\nthree\nfour\nfive\n"
    );
    assert!(!dir.run("hdfs dfs -ls /out").contains(".tmp"));
}
