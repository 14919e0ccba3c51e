//! The viva trainer: its questions, its marking and its papers.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;

use serde_json::Value;

use crate::workdir::{Workdir, figure, lab_numbers, repository, snapshot, tree, wait_until};

const OWN: &str = "[[question]]\nid = 'own'\nlab = 1\nmarks = 2\nask = 'Revenue?'\n\
                   number = '{{ orders.revenue }}'\nexplain = 'Ten copies.'\n";

#[test]
fn the_crib_and_a_revision_sheet_are_pinned() {
    let dir = Workdir::new();
    snapshot("crib", &dir.run("viva crib"));
    snapshot("revision-sheet", &dir.run("viva --answers --lab 2"));
}

#[test]
fn every_question_has_an_answer_and_a_lab_and_the_exam_is_covered() {
    let all = Workdir::new().json("viva --answers");
    let written: Vec<_> = all
        .as_array()
        .unwrap()
        .iter()
        .filter(|question| !question["id"].as_str().unwrap().starts_with("generated."))
        .collect();
    assert!(written.len() >= 100 && all.as_array().unwrap().len() - written.len() >= 12);
    assert!(written.iter().all(|it| it["number"].is_string()
        || it["right"].is_string()
        || it["points"][0].is_string()));
    assert_eq!(
        written
            .iter()
            .map(|question| question["lab"].as_u64().unwrap())
            .collect::<HashSet<_>>(),
        lab_numbers().map(u64::from).collect()
    );
    let covered: HashSet<_> = written
        .iter()
        .flat_map(|question| question["covers"].as_array().unwrap())
        .map(|tag| tag.as_str().unwrap().to_string())
        .collect();
    let asked = [("two", 8), ("five", 5), ("ten", 2), ("practice", 5)]
        .into_iter()
        .flat_map(|(part, count)| (1..=count).map(move |number| format!("{part}-{number}")));
    assert_eq!(covered, asked.collect());
}

#[test]
fn no_question_has_a_measured_figure_typed_in() {
    let figures = Workdir::new().json("figures");
    let number = regex::Regex::new(r"[0-9][0-9,]*(\.[0-9]+)?").unwrap();
    for (path, bytes) in tree(&repository().join("labs"))
        .into_iter()
        .filter(|(path, _)| path.ends_with("questions.toml"))
    {
        let text = String::from_utf8(bytes).unwrap();
        let lab = path[..2].parse::<u64>().unwrap();
        let values = figures
            .as_array()
            .unwrap()
            .iter()
            .filter(|figure| figure["lab"] == lab)
            .map(|figure| figure["value"].to_string().replace(',', " "));
        let measured: HashSet<_> = values
            .flat_map(|value| {
                number
                    .find_iter(&value)
                    .map(|found| found.as_str().to_string())
                    .collect::<Vec<_>>()
            })
            .collect();
        // Small whole numbers are also counts, settings and marks.
        let typed = number
            .find_iter(&text)
            .map(|found| found.as_str().replace(',', ""))
            .find(|typed| typed.len() > 2 && measured.contains(typed));
        assert_eq!(typed, None, "{path}");
        assert!(
            text.lines()
                .filter(|line| line.starts_with("number"))
                .all(|line| line.contains("{{")),
            "{path}"
        );
    }
}

#[test]
fn every_proof_runs() {
    let dir = Workdir::new();
    let all = Workdir::new().json("viva --answers");
    let proofs: HashSet<_> = all
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|question| question["proof"].as_str())
        .collect();
    assert!(!proofs.is_empty());
    for proof in proofs.into_iter() {
        _ = dir.run(proof)
    }
}

/// What a real run of a generated question's proof gives as its answer.
fn measured(dir: &Workdir, question: &Value) -> String {
    let kind = &question["id"].as_str().unwrap()["generated.".len()..];
    let proof = question["proof"].as_str().unwrap_or_default();
    let by_lab = |id: &str| figure(&dir.json(proof), id)["value"].to_string();
    let captured = |pattern: &str| {
        regex::Regex::new(pattern)
            .unwrap()
            .captures_iter(&dir.log(proof))
            .map(|found| found[1].to_string())
            .collect::<Vec<_>>()
    };
    match kind {
        "split-start" => captured(r">= (\d+)").pop().unwrap(),
        "split-rows" => captured(r"\): (\d+) row").join("/"),
        "skew" => {
            let rows: Vec<f64> = captured(r"\): (\d+) row")
                .iter()
                .map(|rows| rows.parse().unwrap())
                .collect();
            let available = rows.len() as f64 * rows.iter().copied().fold(0.0, f64::max);
            format!(
                "{:.2}",
                ((available - rows.iter().sum::<f64>()) * 100.0 / available * 100.0).round()
                    / 100.0
            )
        }
        "append-rows" => captured(r"Retrieved (\d+)").concat(),
        "lob-values" => by_lab("lob.values_outside"),
        "export-statements" => by_lab("export.batched.statements"),
        "refused" => figure(&dir.json(proof), "backpressure.refused")["value"][1].to_string(),
        "roll-files" => by_lab("rolls.default.files"),
        "namenode" => by_lab("rolls.default.namenode_bytes"),
        // The lab's own query, without the large tables that it goes on to build.
        "projection" => {
            dir.write(
                "unit.parquet",
                include_bytes!("../../labs/data/sales-9.parquet"),
            );
            let log = dir.log(&format!(
                "sql 'SELECT {} FROM t' --table t=unit.parquet --stats",
                proof.rsplit(' ').next().unwrap()
            ));
            log.split(": ")
                .nth(1)
                .unwrap()
                .split(' ')
                .next()
                .unwrap()
                .to_string()
        }
        "fan-out" => dir
            .run(&format!("{proof} --format csv"))
            .lines()
            .nth(1)
            .unwrap()
            .to_string(),
        _ => {
            let ask = question["ask"].as_str().unwrap();
            let report = dir.json("lab 11");
            let changes = report["tables"].as_array().unwrap().last().unwrap()["rows"]
                .as_array()
                .unwrap();
            let row = changes
                .iter()
                .find(|row| ask.contains(&format!("{}.", row[0].as_str().unwrap())))
                .unwrap();
            (if row[if ask.contains("Can the new") { 1 } else { 2 }] == "reads" {
                "Yes"
            } else {
                "No"
            })
            .into()
        }
    }
}

fn check_each_generator(count: usize) {
    let dir = Workdir::new();
    let mut runs = BTreeMap::new();
    let mut seeds = BTreeMap::new();
    for question in dir
        .json(&format!(
            "viva --answers --generated --count {} --seed 1",
            12 * count
        ))
        .as_array()
        .unwrap()
    {
        let same_run = (
            question["id"].to_string(),
            question["proof"]
                .as_str()
                .or(question["ask"].as_str())
                .unwrap()
                .to_string(),
        );
        let answer = question["number"]
            .as_str()
            .or(question["right"].as_str())
            .unwrap()
            .replace(',', "");
        assert_eq!(
            *runs
                .entry(same_run)
                .or_insert_with(|| measured(&dir, question)),
            answer,
            "{question}"
        );
        *seeds.entry(question["id"].to_string()).or_insert(0) += 1;
    }
    assert_eq!(seeds.into_values().collect::<Vec<_>>(), [count; 12]);
}

#[test]
fn each_generator_agrees_with_a_real_run() {
    check_each_generator(5);
}

#[test]
#[ignore = "takes minutes; .ci/run runs it"]
fn each_generator_agrees_with_a_real_run_over_200_seeds() {
    check_each_generator(200);
}

#[test]
fn an_instructors_question_is_marked_however_the_number_is_typed() {
    let mut dir = Workdir::new();
    dir.run("course mine");
    dir.write("mine/01-seed/questions.toml", "question = []");
    dir.write("own.toml", OWN);
    dir.env.push(("INGESTLAB_LABS", "mine".into()));
    for (reply, score) in [
        ("1,28,800", "2 of 2"),
        ("what?\n₹128800", "2 of 2"),
        ("12880", "0 of 2"),
    ] {
        let transcript = String::from_utf8(
            dir.attempt("viva --lab 1 --bank own.toml", &format!("{reply}\n"))
                .stdout,
        )
        .unwrap();
        assert!(
            transcript.contains(score) && transcript.contains("See ingestlab lab 1."),
            "{transcript}"
        );
    }
}

#[test]
fn a_bank_with_a_broken_question_is_refused_by_its_id() {
    let dir = Workdir::new();
    dir.write("own.toml", OWN.replace("marks = 2", "marks = 3"));
    dir.refuses(
        "viva --bank own.toml",
        1,
        &["own.toml", "question own", "2, 5 or 10"],
    );
}

#[test]
fn a_miss_survives_an_interruption_and_comes_back_first() {
    let dir = Workdir::new();
    let mut child = dir.spawn("viva --lab 2 --marks 2");
    child.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
    wait_until("the miss is saved", || {
        dir.path("home/viva/progress.json").exists()
    });
    child.kill().and_then(|()| child.wait()).unwrap();
    let progress = || {
        serde_json::from_str::<Value>(&dir.read("home/viva/progress.json")).unwrap()["questions"]
            .clone()
    };
    dir.attempt("viva --marks 2 --count 1", "\n");
    assert_eq!(
        progress()
            .as_object()
            .unwrap()
            .values()
            .map(|record| &record["wrong"])
            .collect::<Vec<_>>(),
        [2]
    );
    assert!(dir.run("viva progress").contains("ingestlab viva --lab 2"));
}

#[test]
fn a_long_answer_is_marked_by_the_student() {
    let transcript = String::from_utf8(
        Workdir::new()
            .attempt("viva --marks 10 --count 1 --seed 1", "my essay\n0\n")
            .stdout,
    )
    .unwrap();
    assert!(
        transcript.contains("Marking points")
            && transcript.contains("Mark yourself")
            && transcript.contains("0 of 10 marks")
    );
}

#[test]
fn a_mock_has_the_exams_shape() {
    let paper = Workdir::new().json("viva mock --answers --seed 3");
    assert_eq!(
        paper
            .as_array()
            .unwrap()
            .iter()
            .map(|question| question["marks"].as_u64().unwrap())
            .collect::<Vec<_>>(),
        [[2; 8].as_slice(), &[5; 5], &[10; 2]].concat()
    );
}

#[test]
fn each_student_gets_a_different_repeatable_paper_and_names_stay_text() {
    let dir = Workdir::new();
    dir.write(
        "class.csv",
        "S.No,Roll No,Student Name\n1,007,<b>\n2,008,=1+1\n3,009,50% & co_\n4,../010,../x\n\
         5,011,శ్రీనివాస్\n",
    );
    let [first, second] = ["a", "b"].map(|out| {
        (
            dir.run(&format!("viva sheets --roster class.csv --out {out}")),
            tree(&dir.path(out)),
        )
            .1
    });
    assert!(first == second);
    let papers: Vec<_> = first
        .iter()
        .filter(|(name, _)| name.starts_with("papers/"))
        .collect();
    let names = ["007-b", "008-1-1", "009-50-co", "010-x", "011-శ్రీనివాస్"]
        .map(|stem| format!("papers/paper-{stem}.html"));
    assert_eq!(
        papers
            .iter()
            .map(|(name, _)| name.clone())
            .collect::<Vec<_>>(),
        names
    );
    let bodies: HashSet<_> = papers
        .iter()
        .map(|(_, page)| {
            String::from_utf8_lossy(page)
                .split_once("</h1>")
                .unwrap()
                .1
                .to_string()
        })
        .collect();
    assert!(bodies.len() == 5 && !bodies.iter().any(|body| body.contains("Answer:")));
    assert!(
        dir.read("a/key.csv").contains("\n008,'=1+1,")
            && dir.read("a/key.html").contains("007 &lt;b&gt;")
            && !dir.read("a/key.html").contains("<b>")
    );
}

#[test]
fn a_crib_for_one_lab_is_pointed_to_the_revision_sheet() {
    Workdir::new().refuses("viva crib --lab 2", 2, &["--answers --lab"]);
}
