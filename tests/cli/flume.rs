//! A whole Flume agent: its config, its files, and what survives a kill.

use std::collections::HashSet;
use std::io::Write;

use crate::workdir::{Workdir, tree, wait_until};

pub const TEXT_SINK: &str = "type = hdfs\nhdfs.path = /out\nhdfs.fileType = DataStream\n\
                             hdfs.rollSize = 0\nhdfs.rollCount = 500";
const TAILDIR: &str = "type = TAILDIR\nfilegroups = f\nfilegroups.f = logs/app.log";
pub const AGENT: &str = "flume-ng agent -n a1 -c conf -f a.conf -Dflume.root.logger=INFO,console";

pub fn configured(source: &str, channel: &str, sink: &str) -> Workdir {
    let parts = [
        ("sources.r1", source),
        ("channels.c1", channel),
        ("sinks.k1", sink),
    ];
    let lines: String = parts
        .iter()
        .flat_map(|(component, keys)| {
            keys.lines()
                .map(move |line| format!("a1.{component}.{line}\n"))
        })
        .collect();
    let dir = Workdir::new();
    dir.write(
        "a.conf",
        format!(
            "a1.sources = r1\na1.channels = c1\na1.sinks = k1\na1.sources.r1.channels = c1\n\
             a1.sinks.k1.channel = c1\n{lines}"
        ),
    );
    dir.write("logs/app.log", "");
    dir
}

pub fn landed(dir: &Workdir) -> String {
    tree(&dir.hdfs("out"))
        .into_iter()
        .map(|(_, bytes)| String::from_utf8(bytes).unwrap())
        .collect()
}

#[test]
fn default_rolls_give_the_files_that_real_flume_wrote() {
    let dir = configured(
        TAILDIR,
        "type = memory",
        "type = hdfs\nhdfs.path = hdfs://localhost:9000/out",
    );
    dir.write("logs/app.log", include_str!("../../labs/data/access.log"));
    dir.run(&format!("{AGENT} --until-idle"));
    assert_eq!(
        tree(&dir.hdfs("out"))
            .iter()
            .map(|(_, bytes)| bytes.len())
            .collect::<Vec<_>>(),
        [1067, 1067, 1067, 1069]
    );
}

#[test]
fn a_second_run_goes_on_from_the_saved_position() {
    let dir = configured(TAILDIR, "type = memory", TEXT_SINK);
    for log in ["one\ntw", "one\ntwo\n"] {
        dir.write("logs/app.log", log);
        dir.run(&format!("{AGENT} --until-idle"));
    }
    assert_eq!(landed(&dir), "one\ntwo\n");
}

#[test]
fn landed_lines_with_commas_in_them_are_all_rows() {
    let dir = configured(TAILDIR, "type = memory", TEXT_SINK);
    dir.write("logs/app.log", "hello, world\ngoodbye, world\n");
    dir.run(&format!("{AGENT} --until-idle"));
    assert_eq!(dir.sql("SELECT COUNT(*) FROM t", "hdfs:///out"), "2");
}

#[test]
fn check_names_the_line_and_the_likely_key() {
    let report = configured(
        "type = seq",
        "type = memory\ntransactioncapacity = 5",
        "type = logger",
    )
    .run("flume-ng check -f a.conf");
    assert!(report.contains("source r1 (seq)") && report.contains("a.conf:8: warning: transactioncapacity is unknown here, and is ignored. Did you mean \
         transactionCapacity?"));
}

#[test]
fn an_agent_does_not_start_with_a_type_that_we_lack() {
    configured("type = avro", "type = memory", "type = logger").refuses(
        AGENT,
        1,
        &["a.conf:6: error", "avro is not supported"],
    );
}

#[test]
fn a_header_cannot_lead_out_of_the_sinks_folder() {
    let extract = "interceptors = i\ninterceptors.i.type = regex_extractor\n\
                   interceptors.i.regex = (.*)\ninterceptors.i.serializers = s\n\
                   interceptors.i.serializers.s.name = h";
    let dir = configured(
        &format!("{TAILDIR}\n{extract}"),
        "type = memory",
        &TEXT_SINK.replace("/out", "/out/%{h}"),
    );
    dir.write("logs/app.log", "../escaped\nfine\n");
    assert!(
        dir.log(&format!("{AGENT} --until-idle"))
            .contains("Rejected=1")
    );
    assert_eq!(landed(&dir), "{h=../escaped} ../escaped\nfine\n");
}

#[test]
fn kills_with_rotation_lose_no_line_and_tear_none() {
    const KILLS: usize = 6;
    let dir = configured(TAILDIR, "type = file", TEXT_SINK);
    let mut random = fastrand::Rng::with_seed(9);
    let mut written = 0;
    dir.run(&format!("{AGENT} --until-idle"));
    for kill in 0..KILLS {
        let mut agent = dir.spawn(AGENT);
        let mut log = std::fs::File::options()
            .create(true)
            .append(true)
            .open(dir.path("logs/app.log"))
            .unwrap();
        log.write_all(
            (written..written + 3000)
                .map(|line| format!("line-{line:06}\n"))
                .collect::<String>()
                .as_bytes(),
        )
        .unwrap();
        let files =
            std::fs::read_dir(dir.hdfs("out")).map_or(0, Iterator::count) + random.usize(1..4);
        wait_until("the agent is in mid-flow", || {
            std::fs::read_dir(dir.hdfs("out")).is_ok_and(|entries| entries.count() >= files)
        });
        std::fs::rename(
            dir.path("logs/app.log"),
            dir.path(&format!("logs/app.log.{kill}")),
        )
        .unwrap();
        agent.kill().and_then(|()| agent.wait()).unwrap();
        written += 3000;
    }
    dir.run(&format!("{AGENT} --until-idle"));
    let text = landed(&dir);
    let expected = (0..written)
        .map(|line| format!("line-{line:06}"))
        .collect::<HashSet<_>>();
    assert!(text.lines().map(String::from).collect::<HashSet<_>>() == expected);
    assert!(
        text.lines().count() <= written + KILLS * 200
            && !tree(&dir.hdfs("out"))
                .iter()
                .any(|(name, _)| name.ends_with(".tmp"))
    );
}
