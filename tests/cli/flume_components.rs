//! Single types of Flume component: sources, sinks and sink groups.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};

use crate::flume::{AGENT, TEXT_SINK, configured, landed};
use crate::workdir::{Workdir, tree, wait_until};

const MEMORY: &str = "type = memory";
const SPOOLDIR: &str = "type = spooldir\nspoolDir = spool";

fn run_until_idle(dir: &Workdir) -> String {
    dir.run(&format!("{AGENT} --until-idle"))
}

fn spooled_names(dir: &Workdir) -> Vec<String> {
    tree(&dir.path("spool"))
        .into_iter()
        .map(|(name, _)| name)
        .filter(|name| !name.starts_with('.'))
        .collect()
}

#[test]
fn spooldir_lands_each_line_and_marks_each_file_as_completed() {
    let dir = configured(SPOOLDIR, MEMORY, TEXT_SINK);
    dir.write("spool/a.log", "one\ntwo\n");
    dir.write("spool/b.log", "no newline at the end");
    run_until_idle(&dir);
    assert_eq!(landed(&dir), "one\ntwo\nno newline at the end\n");
    assert_eq!(spooled_names(&dir), ["a.log.COMPLETED", "b.log.COMPLETED"]);
}

#[test]
fn spooldir_does_not_read_a_completed_file_again() {
    let dir = configured(SPOOLDIR, MEMORY, TEXT_SINK);
    for (name, line) in [("spool/a.log", "first\n"), ("spool/b.log", "second\n")] {
        dir.write(name, line);
        run_until_idle(&dir);
    }
    assert_eq!(landed(&dir), "first\nsecond\n");
}

#[test]
fn spooldir_deletes_a_file_once_it_is_read_if_asked_to() {
    let dir = configured(
        &format!("{SPOOLDIR}\ndeletePolicy = immediate"),
        MEMORY,
        TEXT_SINK,
    );
    dir.write("spool/a.log", "one\n");
    run_until_idle(&dir);
    assert_eq!(landed(&dir), "one\n");
    assert!(spooled_names(&dir).is_empty());
}

/// Sends each line to a netcat source, waits until `expected` has landed, and gives the answers.
fn talk_to_netcat(settings: &str, lines: &[&str], expected: &str) -> Vec<String> {
    let address = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let source = format!(
        "type = netcat\nbind = 127.0.0.1\nport = {}\n{settings}",
        address.port()
    );
    let dir = configured(&source, MEMORY, TEXT_SINK);
    let mut agent = dir.spawn(AGENT);
    wait_until("the agent listens", || TcpStream::connect(address).is_ok());
    let mut answers = Vec::new();
    for line in lines {
        let mut client = TcpStream::connect(address).unwrap();
        client.write_all(format!("{line}\n").as_bytes()).unwrap();
        answers.push(BufReader::new(client).lines().next().unwrap().unwrap());
    }
    wait_until("the lines have landed", || landed(&dir) == expected);
    agent.kill().and_then(|()| agent.wait()).unwrap();
    answers
}

#[test]
fn netcat_answers_ok_to_each_line_and_lands_it() {
    assert_eq!(
        talk_to_netcat("", &["hello", "world"], "hello\nworld\n"),
        ["OK", "OK"]
    );
}

#[test]
fn netcat_refuses_a_line_over_its_limit_and_goes_on_listening() {
    let answers = talk_to_netcat(
        "max-line-length = 8",
        &["far too long a line", "short"],
        "short\n",
    );
    assert!(answers[0].starts_with("FAILED"), "{answers:?}");
    assert_eq!(answers[1], "OK");
}

/// The numbers 0 to 5, one in each batch, for a group of two sinks. They write to `/k1` and `/k2`.
fn grouped(processor: &str) -> Workdir {
    let mut config = format!(
        "a1.sources = r1
         a1.channels = c1
         a1.sinks = k1 k2
         a1.sinkgroups = g1
         a1.sources.r1.type = seq
         a1.sources.r1.totalEvents = 6
         a1.sources.r1.channels = c1
         a1.channels.c1.type = memory
         a1.sinkgroups.g1.sinks = k1 k2
         {processor}\n"
    );
    for sink in ["k1", "k2"] {
        let path = format!("hdfs.path = /{sink}");
        for setting in [
            "type = hdfs",
            "channel = c1",
            "hdfs.fileType = DataStream",
            "hdfs.batchSize = 1",
            &path,
        ] {
            config += &format!("a1.sinks.{sink}.{setting}\n");
        }
    }
    let dir = Workdir::new();
    dir.write("a.conf", config);
    dir
}

fn numbers_in(dir: &Workdir, sink: &str) -> String {
    let bytes = tree(&dir.hdfs(sink))
        .into_iter()
        .flat_map(|(_, bytes)| bytes)
        .collect();
    String::from_utf8(bytes).unwrap().replace('\n', "")
}

const FAILOVER_TO_K1: &str = "a1.sinkgroups.g1.processor.type = failover
                              a1.sinkgroups.g1.processor.priority.k1 = 5
                              a1.sinkgroups.g1.processor.priority.k2 = 10";
const LOAD_BALANCE: &str = "a1.sinkgroups.g1.processor.type = load_balance";

#[test]
fn failover_sends_everything_to_the_sink_of_the_highest_priority() {
    let dir = grouped(FAILOVER_TO_K1);
    run_until_idle(&dir);
    assert_eq!(
        [numbers_in(&dir, "k1"), numbers_in(&dir, "k2")],
        ["", "012345"]
    );
}

#[test]
fn failover_moves_to_the_next_sink_when_the_first_cannot_write() {
    let dir = grouped(FAILOVER_TO_K1);
    dir.write("home/hdfs/k2", "a file where the sink needs a folder");
    run_until_idle(&dir);
    assert_eq!(numbers_in(&dir, "k1"), "012345");
}

#[test]
fn load_balancing_gives_the_sinks_a_batch_in_turn() {
    let dir = grouped(LOAD_BALANCE);
    dir.run(&format!("{AGENT} --tick-ms 1"));
    assert_eq!(
        [numbers_in(&dir, "k1"), numbers_in(&dir, "k2")],
        ["024", "135"]
    );
}

#[test]
fn load_balancing_loses_nothing_when_one_sink_cannot_write() {
    let dir = grouped(LOAD_BALANCE);
    dir.write("home/hdfs/k1", "a file where the sink needs a folder");
    run_until_idle(&dir);
    assert_eq!(numbers_in(&dir, "k2"), "012345");
}
