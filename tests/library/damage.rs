//! Feeds damaged input to every reader. Any error is fine; a panic is not.
//!
//! Each test makes a few hundred seeded attempts. `INGESTLAB_FUZZ_SECONDS=600` makes each run that
//! long instead.

use std::path::Path;
use std::time::{Duration, Instant};

use fastrand::Rng;
use ingestlab::base::disk;
use ingestlab::format::{Dataset, ReadOptions, Scan};
use ingestlab::home::{Side, Workbench};
use ingestlab::{convert, flume, sqoop};

fn fuzz<T>(prepare: impl FnOnce(&Workbench) -> T, attempt: impl Fn(&Workbench, &T, &mut Rng)) {
    let folder = tempfile::tempdir().unwrap();
    let workbench = Workbench::open(folder.path(), Path::new(env!("CARGO_BIN_EXE_ingestlab")))
        .unwrap()
        .repeatable();
    disk::create_folder(&hdfs(&workbench, "/")).unwrap();
    let prepared = prepare(&workbench);
    let deadline = std::env::var("INGESTLAB_FUZZ_SECONDS")
        .ok()
        .map(|seconds| Instant::now() + Duration::from_secs(seconds.parse().unwrap()));
    let mut attempts = 0;
    while deadline.map_or(attempts < 300, |deadline| Instant::now() < deadline) {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            attempt(&workbench, &prepared, &mut Rng::with_seed(attempts))
        }));
        assert!(outcome.is_ok(), "seed {attempts} panicked");
        attempts += 1;
    }
    println!("{attempts} attempts");
}

fn mutated(original: &[u8], random: &mut Rng) -> Vec<u8> {
    const TELLING: &[u8] = b"\0\x01\x7f\x80\x87\x88\x8c\xfe\xff\",;\\\r\n-.:/ eE";
    let mut bytes = original.to_vec();
    for _ in 0..random.usize(1..5) {
        let at = random.usize(..=bytes.len());
        let other = random.usize(..=bytes.len());
        let telling = TELLING[random.usize(..TELLING.len())];
        match random.u8(..6) {
            0 => bytes.truncate(at),
            1 => bytes.insert(at, telling),
            2 => {
                _ = bytes.splice(
                    at..at,
                    bytes[other..]
                        .iter()
                        .take(random.usize(..40))
                        .copied()
                        .collect::<Vec<_>>(),
                )
            }
            3 => bytes
                .iter_mut()
                .skip(at)
                .take(random.usize(1..9))
                .for_each(|byte| *byte = telling),
            _ => bytes
                .iter_mut()
                .skip(at)
                .take(1)
                .for_each(|byte| *byte = random.u8(..)),
        }
    }
    bytes
}

fn sqoop(workbench: &Workbench, line: &str) -> anyhow::Result<sqoop::Outcome> {
    sqoop::run(
        workbench,
        &shlex::split(line).unwrap(),
        &mut std::io::sink(),
    )
}

fn hdfs(workbench: &Workbench, path: &str) -> std::path::PathBuf {
    workbench.home.place(path, Side::Hdfs).unwrap().path
}

/// The files that these imports write, by path.
fn imported(workbench: &Workbench, imports: &[&str], is_wanted: fn(&Path) -> bool) -> Vec<Vec<u8>> {
    for (index, flags) in imports.iter().enumerate() {
        sqoop(
            workbench,
            &format!(
                "import --connect jdbc:sqlite::sample: -m 1 --target-dir /seeds/{index} {flags}"
            ),
        )
        .unwrap();
    }
    disk::files(&hdfs(workbench, "/seeds"), |_| true)
        .unwrap()
        .iter()
        .filter(|path| is_wanted(path))
        .map(|path| std::fs::read(path).unwrap())
        .collect()
}

fn read_damaged(workbench: &Workbench, seeds: &[Vec<u8>], name: &str, random: &mut Rng) {
    let place = workbench.home.place(name, Side::Hdfs).unwrap();
    std::fs::write(
        &place.path,
        mutated(&seeds[random.usize(..seeds.len())], random),
    )
    .unwrap();
    let columns = ingestlab::value::Column::all_of(
        ingestlab::db::sample::sales(&workbench.course)
            .unwrap()
            .schema_ref(),
    );
    let dialect = ingestlab::format::text::Dialect {
        enclose: Some(b'"'),
        escape: Some(b'\\'),
        ..Default::default()
    };
    let options = if random.u8(..3) == 0 {
        ReadOptions::laid_out(
            ingestlab::format::Layout { columns, dialect },
            &workbench.log,
        )
    } else {
        ReadOptions::default()
    };
    let read = || {
        let dataset = Dataset::open(&workbench.home, &place, &options)?;
        let rows = dataset
            .read(&Scan::default())?
            .try_for_each(|batch| batch.map(drop));
        dataset.parts[0].anatomy().and(rows)
    };
    // Nothing catches a panic of ours, so one would end the test.
    let _ = read();
}

/// A table with text, numbers and lists, as `convert` writes it with each of these flags.
fn converted(workbench: &Workbench, extension: &str, all_flags: &[&str]) -> Vec<Vec<u8>> {
    // Our ORC writer has no lists.
    let list = if extension == "orc" {
        ""
    } else {
        r#", "tags": ["a", "b"]"#
    };
    let line = |row| format!("{{\"id\": {row}, \"name\": \"store {}\"{list}}}\n", row % 7);
    std::fs::write(
        hdfs(workbench, "/rows.jsonl"),
        (0..40).map(line).collect::<String>(),
    )
    .unwrap();
    let convert = |flags: &&str| {
        let line = format!("convert hdfs:///rows.jsonl hdfs:///seed.{extension} {flags}");
        convert::run(
            workbench,
            &clap::Parser::parse_from(line.split_whitespace()),
        )
        .unwrap();
        std::fs::read(hdfs(workbench, &format!("/seed.{extension}"))).unwrap()
    };
    all_flags.iter().map(convert).collect()
}

fn fuzz_format(extension: &str) {
    let codecs = [
        "--codec none",
        "--codec snappy",
        "--codec deflate",
        "--codec zstd",
    ];
    fuzz(
        |workbench| converted(workbench, extension, &codecs),
        |workbench, seeds, random| read_damaged(workbench, seeds, "/damaged", random),
    );
}

#[test]
fn a_damaged_parquet_file_never_panics() {
    fuzz_format("parquet");
}

#[test]
fn a_damaged_orc_file_never_panics() {
    fuzz_format("orc");
}

#[test]
fn a_damaged_avro_file_never_panics() {
    fuzz_format("avro");
}

#[test]
fn a_damaged_sequencefile_never_panics() {
    let prepare = |workbench: &Workbench| {
        let mut seeds = imported(
            workbench,
            &[
                "--table sales --as-sequencefile",
                "--table sales --as-sequencefile --compression-codec snappy",
            ],
            |path| disk::name(path).starts_with("part"),
        );
        for flags in ["", "--codec deflate --compression record", "--pack"] {
            let line = format!("convert hdfs:///seeds/0 hdfs:///seed.seq {flags}");
            convert::run(
                workbench,
                &clap::Parser::parse_from(line.split_whitespace()),
            )
            .unwrap();
            seeds.push(std::fs::read(hdfs(workbench, "/seed.seq")).unwrap());
        }
        seeds
    };
    fuzz(prepare, |workbench, seeds, random| {
        read_damaged(workbench, seeds, "/damaged", random)
    });
}

#[test]
fn a_damaged_lobfile_never_panics() {
    let prepare = |workbench: &Workbench| {
        imported(
            workbench,
            &["--table documents --where id<4 --inline-lob-limit 1"],
            |path| disk::name(path).ends_with(".lob"),
        )
    };
    fuzz(prepare, |workbench, seeds, random| {
        read_damaged(workbench, seeds, "/damaged", random)
    });
}

#[test]
fn damaged_delimited_text_never_panics() {
    let spreadsheet = "Title;;\r\n\r\nday;price;note\r\n\
                       31/01/2024 9:05 PM;₹1.234,50;\"a;\"\"b\"\"\"\r\n\
                       01-Feb-24;(2,00);తెలుగు\r\n";
    let prepare = |workbench: &Workbench| {
        vec![
            workbench
                .course
                .bytes("data/sales.csv")
                .unwrap()
                .into_owned(),
            spreadsheet.into(),
            "D1,\"a\\\"b\",c\\,d,externalLob(lf,_lob/a.lob,1,2),e,1,2.0,null\n".into(),
        ]
    };
    fuzz(prepare, |workbench, seeds, random| {
        read_damaged(workbench, seeds, "/damaged.csv", random)
    });
}

fn agent(
    workbench: &Workbench,
    channel: &str,
    sink: &str,
    flags: &str,
) -> anyhow::Result<flume::Summary> {
    let source = "type = seq\nchannels = c\ntotalEvents = 6\nbatchSize = 2\ninterceptors = i\n\
                  interceptors.i.type = timestamp";
    let parts = [
        ("sources.r", source),
        ("channels.c", channel),
        ("sinks.k", sink),
    ];
    let lines: String = parts
        .iter()
        .flat_map(|(component, keys)| {
            keys.lines()
                .map(move |line| format!("a.{component}.{line}\n"))
        })
        .collect();
    std::fs::write(
        hdfs(workbench, "/a.conf"),
        format!("a.sources = r\na.channels = c\na.sinks = k\na.sinks.k.channel = c\n{lines}"),
    )?;
    flume::run(
        workbench,
        &flume::Launch::from_words(
            &shlex::split(&format!("agent -f hdfs:///a.conf {flags}")).unwrap(),
        )?,
        &mut std::io::sink(),
    )
}

#[test]
fn a_damaged_channel_log_never_panics() {
    const CHANNEL: &str = "type = file\ndataDirs = hdfs:///channel";
    let prepare = |workbench: &Workbench| {
        agent(workbench, CHANNEL, "type = null\nbatchSize = 1", "").unwrap();
        agent(workbench, CHANNEL, "type = null", "--sink-every 0").unwrap();
        ["log-1", "checkpoint"].map(|name| {
            (
                hdfs(workbench, "/channel").join(name),
                std::fs::read(hdfs(workbench, "/channel").join(name)).unwrap(),
            )
        })
    };
    fuzz(prepare, |workbench, files, random| {
        for (path, bytes) in files.iter() {
            std::fs::write(
                path,
                if random.u8(..4) > 0 {
                    mutated(bytes, random)
                } else {
                    bytes.clone()
                },
            )
            .unwrap()
        }
        let _ = agent(workbench, CHANNEL, "type = null", "");
    });
}

fn jumble(pieces: &str, most: usize, random: &mut Rng) -> Vec<String> {
    let pieces: Vec<_> = pieces.split('¦').collect();
    (0..random.usize(..=most))
        .map(|_| {
            (0..1 + usize::from(random.u8(..5) == 0))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect()
        })
        .collect()
}

#[test]
fn no_path_escape_panics_or_leaves_the_sinks_folder() {
    fuzz(
        |_| (),
        |workbench, (), random| {
            let path = jumble(
                "%¦%Y¦%c¦%t¦%z¦%q¦%{¦}¦%{timestamp}¦%[¦]¦%%¦/¦..¦.¦é¦a",
                8,
                random,
            )
            .concat();
            let zone = jumble("GMT¦+¦-¦5¦:¦30¦é¦IST", 4, random).concat();
            let _ = agent(
                workbench,
                "type = memory",
                &format!("type = hdfs\nhdfs.path = /sink/%Y/{path}\nhdfs.timeZone = {zone}"),
                "",
            );
            assert!(
                disk::list(&hdfs(workbench, "/"))
                    .unwrap()
                    .iter()
                    .all(|path| ["a.conf", "sink", "user"].contains(&disk::name(path).as_str()))
            );
            disk::remove(&hdfs(workbench, "/sink")).unwrap();
        },
    );
}

#[test]
fn no_sqoop_command_line_panics() {
    let pieces = "--table¦orders¦events¦-m¦--m¦-m1¦0¦3¦-1¦--¦-¦=¦ ¦\\¦–¦“¦é¦\"¦-D¦a=b¦--split-by¦qty¦happened_at¦--split-limit¦--where¦--query¦$CONDITIONS¦--columns¦,¦\
                  --fields-terminated-by¦\\0x¦\\001¦--null-string¦--password¦--schema¦--delete-target-dir¦--incremental¦append¦--check-column¦--last-value¦--map-column-java¦qty=Double¦\
                  --hive-import¦--as-avrodatafile¦--boundary-query¦SELECT 9, 1¦--validate¦--export-dir¦--update-key";
    fuzz(
        |_| (),
        |workbench, (), random| {
            let start = [
                "import --connect jdbc:sqlite::sample: --delete-target-dir --table orders",
                "import --connect jdbc:sqlite::sample:",
                "export",
                "job",
                "help",
                "",
            ];
            let start = start[random.usize(..start.len())]
                .split_whitespace()
                .map(String::from);
            let _ = sqoop::run(
                workbench,
                &start.chain(jumble(pieces, 6, random)).collect::<Vec<_>>(),
                &mut std::io::sink(),
            );
        },
    );
}
