//! Nothing belongs to the whole process, so one process can do several things that each once needed
//! their own.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::time::Duration;

use ingestlab::flume::{self, Launch, Summary};
use ingestlab::home::Workbench;
use ingestlab::lab::Lab;
use serde_json::json;

fn open(folder: &Path) -> Workbench {
    Workbench::open(
        &folder.join("home"),
        Path::new(env!("CARGO_BIN_EXE_ingestlab")),
    )
    .unwrap()
}

fn run_agent(workbench: &Workbench, folder: &Path, source: &str, flags: &[&str]) -> Summary {
    let mut config =
        "a.sources = r\na.channels = c\na.sinks = k\na.channels.c.type = memory\n".to_string();
    config += "a.sinks.k.type = null\na.sinks.k.channel = c\na.sources.r.channels = c\n";
    config.extend(source.lines().map(|line| format!("a.sources.r.{line}\n")));
    let path = folder.join("a.conf");
    std::fs::write(&path, config).unwrap();
    let words: Vec<_> = ["agent", "-f", path.to_str().unwrap()]
        .iter()
        .chain(flags)
        .map(|word| word.to_string())
        .collect();
    flume::run(
        workbench,
        &Launch::from_words(&words).unwrap(),
        &mut std::io::sink(),
    )
    .unwrap()
}

#[test]
fn an_agent_that_has_ended_does_not_stop_the_next() {
    let folder = tempfile::tempdir().unwrap();
    let workbench = open(folder.path());
    for events in [300, 500] {
        let source = format!("type = seq\ntotalEvents = {events}");
        assert_eq!(
            run_agent(&workbench, folder.path(), &source, &["--until-idle"]).delivered(),
            events
        );
    }
}

fn send_line(address: SocketAddr) {
    for _ in 0..6000 {
        if let Ok(mut client) = TcpStream::connect(address) {
            client.write_all(b"hello\n").unwrap();
            return assert_eq!(
                BufReader::new(client).lines().next().unwrap().unwrap(),
                "OK"
            );
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("the agent never listened");
}

#[test]
fn an_agent_that_was_told_to_stop_leaves_its_port_to_the_next() {
    let folder = tempfile::tempdir().unwrap();
    let shared = open(folder.path());
    let address = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let source = format!("type = netcat\nbind = 127.0.0.1\nport = {}", address.port());
    for _ in 0..2 {
        let mut workbench = shared.clone();
        workbench.stop = shared.stop.inner();
        let summary = std::thread::scope(|scope| {
            let agent = scope.spawn(|| run_agent(&workbench, folder.path(), &source, &[]));
            send_line(address);
            workbench.stop.request();
            agent.join().unwrap()
        });
        assert_eq!(summary.delivered(), 1);
    }
}

#[test]
fn labs_that_run_at_once_in_two_homes_find_what_they_find_alone() {
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let [first, second] = folders.each_ref().map(|folder| open(folder.path()));
    let run = |workbench: &Workbench, lab| {
        json!(Lab::find(lab).unwrap().run(workbench, None, false).unwrap())
    };
    let jobs = [
        (&first, "splits"),
        (&first, "durability"),
        (&second, "durability"),
    ];
    let together = std::thread::scope(|scope| {
        jobs.map(|(workbench, lab)| scope.spawn(move || run(workbench, lab)))
            .map(|thread| thread.join().unwrap())
    });
    for ((workbench, lab), report) in jobs.into_iter().zip(together) {
        assert_eq!(report, run(workbench, lab), "{lab}");
        let figures = report["figures"].as_array().unwrap();
        assert!(!figures.is_empty() && figures.iter().all(|figure| figure["verdict"] != "drifted"));
    }
}
