//! What each lab prints, and that its printed commands work when they are pasted.

use serde_json::json;

use crate::workdir::{Workdir, figure, lab_numbers, snapshot, tree};

#[test]
fn each_lab_prints_what_its_snapshots_pin() {
    let dir = Workdir::new();
    for lab in lab_numbers() {
        snapshot(&format!("lab{lab:02}"), &dir.run(&format!("lab {lab}")));
        snapshot(
            &format!("lab{lab:02}-json"),
            &dir.run(&format!("lab {lab} --format json")),
        );
    }
    snapshot("lab01-markdown", &dir.run("lab seed --format markdown"));
}

#[test]
fn lab_all_fits_eighty_columns_and_ends_with_a_summary() {
    let text = Workdir::new().run("lab all");
    assert_eq!(text.lines().find(|line| line.chars().count() > 80), None);
    snapshot("summary", &text[text.rfind("Summary\n").unwrap()..]);
}

#[test]
fn output_is_the_same_in_any_zone_locale_and_folder_and_with_two_runs_at_once() {
    let plain = Workdir::new();
    let mut far = Workdir::new();
    far.env = vec![
        ("TZ", "Pacific/Kiritimati".into()),
        ("LC_ALL", "de_DE.UTF-8".into()),
    ];
    let runs = [far.spawn("lab all"), far.spawn("lab all")]
        .map(|run| std::thread::spawn(|| run.wait_with_output().unwrap().stdout));
    let expected = plain.run("lab all");
    for run in runs.into_iter() {
        assert_eq!(String::from_utf8(run.join().unwrap()).unwrap(), expected);
    }
}

/// The indented lines under a heading, exactly as a student would copy them.
#[cfg(unix)]
fn printed_under(text: &str, heading: &str) -> String {
    text.split_once(heading)
        .unwrap()
        .1
        .lines()
        .take_while(|line| line.starts_with("  "))
        .map(|line| format!("{line}\n"))
        .collect()
}

#[test]
#[cfg(unix)]
fn every_printed_command_runs_as_printed_and_gives_the_same_files() {
    let dir = Workdir::new();
    for lab in lab_numbers() {
        let text = dir.run(&format!("lab {lab}"));
        let sizes = || {
            // Flume names its files after the clock, and a position file holds an inode.
            let files = tree(&dir.hdfs(&format!("labs/{lab:02}")))
                .into_iter()
                .filter(|(name, _)| !name.contains(".json") && !name.ends_with(".db"));
            files
                .map(|(name, bytes)| {
                    (
                        name.split("FlumeData").next().unwrap().to_string(),
                        bytes.len(),
                    )
                })
                .collect::<Vec<_>>()
        };
        let before = sizes();
        dir.script(&printed_under(&text, "Commands\n"));
        let pasted = sizes();
        dir.script(&printed_under(&text, "Commands\n"));
        assert_eq!(sizes(), pasted, "lab {lab}, pasted twice");
        // These two labs go on to reuse a folder, so its files are no longer those of the printed
        // commands.
        let differing: Vec<_> = pasted
            .iter()
            .filter(|file| !before.contains(file))
            .collect();
        assert!(
            differing.is_empty() || [2, 16].contains(&lab),
            "lab {lab}: {differing:?}"
        );
        printed_under(&text, "Try next:\n")
            .lines()
            .rev()
            .for_each(|command| _ = dir.script(command));
    }
}

#[test]
fn lab_2_splits_by_another_column_and_mapper_count() {
    // qty is 4 5 6 7 8 10 12 15 20, ten times each, and the cuts are 4, 6, 8, ... 20.
    let report = Workdir::new().json("lab 2 --split-by qty -m 8");
    assert_eq!(
        figure(&report, "splits.qty.rows")["value"],
        json!([20, 20, 10, 10, 10, 10, 0, 10])
    );
    assert_eq!(figure(&report, "splits.qty.rows")["verdict"], json!(null));
}

#[test]
fn lab_2_ranks_the_columns_of_a_students_table() {
    let dir = Workdir::new();
    let own = dir.database(
        "CREATE TABLE t (lumpy INT, even INT); INSERT INTO t VALUES (1, 1), (1, 3), (1, 5), \
         (100, 8)",
    );
    assert_eq!(
        figure(
            &dir.json(&format!("lab 2 {own} --table t")),
            "splits.own.best_column"
        )["value"],
        "even"
    );
}

#[test]
fn lab_10_without_a_count_rolls_by_size() {
    assert_eq!(
        figure(
            &Workdir::new().json("lab 10 --roll-count 0"),
            "rolls.default.files"
        )["value"],
        3
    );
}

#[test]
fn lab_10_rolls_a_students_log() {
    let dir = Workdir::new();
    dir.write("my.log", "x\n".repeat(24) + "no newline");
    assert_eq!(
        figure(
            &dir.json("lab 10 --file my.log"),
            "rolls.count_off.events_by_file"
        )["value"],
        json!([25])
    );
}

#[test]
fn lab_11_says_which_direction_breaks_and_why() {
    let dir = Workdir::new();
    for kind in ["int", "long"] {
        dir.write(
            kind,
            json!({"type": "record", "name": "R", "fields": [{"name": "n", "type": kind}]})
                .to_string(),
        );
    }
    let report = dir.json("lab 11 --writer-schema int --reader-schema long");
    assert_eq!(
        [
            &figure(&report, "avro.own.backward")["value"],
            &figure(&report, "avro.own.forward")["value"]
        ],
        [true, false]
    );
    assert_eq!(
        report["tables"][0]["rows"][1][2],
        "n cannot go from long to int"
    );
}

#[test]
fn lab_12_reads_the_columns_that_it_is_given() {
    assert_eq!(
        figure(
            &Workdir::new().json("lab 12 --columns store,qty"),
            "parquet.specimen.revenue_bytes"
        )["value"],
        110 + 144
    );
}

#[test]
fn labs_12_and_13_measure_a_students_file() {
    let dir = Workdir::new();
    dir.write("my.csv", "a,b\n".to_string() + &"1,x\n2,y\n".repeat(50));
    assert_eq!(
        figure(
            &dir.json("lab 13 --file my.csv"),
            "compression.own.repeated_rows"
        )["value"],
        98
    );
    let size = figure(&dir.json("lab 12 --file my.csv"), "parquet.own.file_bytes")["value"].clone();
    assert_eq!(
        size,
        dir.hdfs("labs/12/own.parquet").metadata().unwrap().len()
    );
}

#[test]
fn every_lab_takes_other_options() {
    let dir = Workdir::new();
    let changed = [
        "2 -m 1",
        "2 --split-by store",
        "2 --split-by revenue",
        "3 -m 1",
        "5 --inline-lob-limit 99999",
        "7 --route 1",
        "8 --events 1",
        "9 --batch 100 --while-down 0",
    ];
    for options in changed.iter().chain(&[
        "10 --roll-size 0 --roll-interval 0",
        "12 --above 0",
        "13 --copies 1",
        "14 --rows 1 --codec zstd",
        "16 --offline 0",
        "17 --days 2",
    ]) {
        assert!(
            !dir.run(&format!("lab {options}"))
                .contains("Against the unit"),
            "{options}"
        );
    }
}

#[test]
fn a_bad_value_gets_one_clear_message() {
    let dir = Workdir::new();
    for (options, words) in [
        ("2 -m 0", "1..=64"),
        ("2 --split-by qtty", "Did you mean qty?"),
        ("12 --columns price", "no column 'price'"),
        ("99", "no lab 99"),
        ("splitz", "splits?"),
    ] {
        assert_eq!(
            dir.refuses(&format!("lab {options}"), 2, &[words])
                .matches("error")
                .count(),
            1
        );
    }
}

#[test]
fn wall_clock_times_appear_only_when_asked_for() {
    let dir = Workdir::new();
    assert!(
        dir.run("lab 1 --timed").contains("Wall clock") && !dir.run("lab 1").contains("Wall clock")
    );
}

#[test]
fn a_prediction_is_told_how_far_off_it_was() {
    let output = Workdir::new().attempt("lab 2 --predict", "no idea\n30\n");
    assert!(
        String::from_utf8(output.stdout)
            .unwrap()
            .ends_with("You guessed 30, and the lab measured 40: 10 too low (25%).\n")
    );
}

#[test]
fn a_record_has_each_lab_and_keeps_a_name_as_text() {
    let dir = Workdir::new();
    dir.run("report 1-2,avro --name '<b>తెలుగు & co' --roll 21CS01 --out record.html");
    let page = dir.read("record.html");
    assert!(
        page.contains("&lt;b&gt;తెలుగు &amp; co")
            && !page.contains("<b>")
            && !page.contains("<script")
    );
    assert_eq!(
        ["<section", "<svg", "Viva questions"].map(|part| page.matches(part).count()),
        [3, 3, 3]
    );
}

#[test]
fn a_column_name_stays_text_in_a_labs_page() {
    let dir = Workdir::new();
    dir.write("my.csv", "<img src=x>,b\n1,2\n");
    assert!(
        !dir.run("lab 12 --file my.csv --format html")
            .contains("<img")
    );
}

#[test]
fn a_lab_does_not_suggest_the_run_just_made() {
    let dir = Workdir::new();
    let suggestion = "ingestlab lab 16 --offline 20";
    assert!(dir.run("lab 16").contains(suggestion));
    assert!(!dir.run("lab 16 --offline=20").contains(suggestion));
}

#[test]
fn with_no_till_offline_lab_16_explains_no_gap() {
    let text = Workdir::new().run("lab 16 --offline 0");
    assert!(
        text.contains("All 2,000 sales reached the log") && !text.contains("still on their way"),
        "{text}"
    );
}

#[test]
fn avros_own_library_writes_the_records_that_the_printed_command_writes() {
    let dir = Workdir::new();
    dir.run("lab 11");
    let [by_library, by_command] = ["records.avro", "sales.avro"]
        .map(|name| std::fs::read(dir.hdfs("labs/11").join(name)).unwrap());
    // Each file ends with the 493 bytes of its records, and then its own sync marker.
    let records = |file: &[u8]| file[file.len() - 16 - 493..file.len() - 16].to_vec();
    assert_eq!(by_library.len(), by_command.len());
    assert_eq!(records(&by_library), records(&by_command));
}
