//! The types of a CSV or JSON Lines file, when what decides them comes megabytes after the start.

use crate::workdir::Workdir;

/// Each row is over 100 bytes, so the last one is several chunks from the first.
fn csv(early: &str, last: &str) -> Workdir {
    let dir = Workdir::new();
    let padding = "x".repeat(100);
    dir.write(
        "a.csv",
        format!(
            "pad,v\n{}last,{last}\n",
            format!("{padding},{early}\n").repeat(25_000)
        ),
    );
    dir
}

fn jsonl(early: &str, last: &str) -> Workdir {
    let dir = Workdir::new();
    let padding = "x".repeat(100);
    let line = |pad: &str, value: &str| format!("{{\"pad\":\"{pad}\",\"v\":{value}}}\n");
    dir.write(
        "a.jsonl",
        line(&padding, early).repeat(25_000) + &line("last", last),
    );
    dir
}

/// The first and the last value of `v`, as JSON.
fn ends(dir: &Workdir, file: &str) -> [String; 2] {
    let rows = dir.run(&format!("cat {file} --columns v --format jsonl"));
    [rows.lines().next(), rows.lines().last()]
        .map(|row| row.unwrap()[5..].strip_suffix('}').unwrap().to_string())
}

#[test]
fn the_last_row_of_a_csv_has_a_say_in_its_type() {
    for (early, last, expected) in [
        ("", "7", ["null", "7"]),
        ("NA", "2024-02-29", ["null", "\"2024-02-29\""]),
        ("NA", "Namibia", ["\"NA\"", "\"Namibia\""]),
        ("1", "2.5", ["1.0", "2.5"]),
        (
            "1",
            "0.12345678901234567891",
            ["1.00000000000000000000", "0.12345678901234567891"],
        ),
        ("$1.50", "€2.50", ["\"$1.50\"", "\"€2.50\""]),
        ("true", "maybe", ["\"true\"", "\"maybe\""]),
        (
            "2024-02-01",
            "2024-02-01 10:00:00",
            ["\"2024-02-01 00:00:00\"", "\"2024-02-01 10:00:00\""],
        ),
        (
            "01/02/2024",
            "12/31/2024",
            ["\"2024-01-02\"", "\"2024-12-31\""],
        ),
    ] {
        let dir = csv(early, last);
        dir.run("convert a.csv a.parquet");
        assert_eq!(
            [ends(&dir, "a.csv"), ends(&dir, "a.parquet")],
            [expected; 2],
            "{early}, then {last}"
        );
    }
}

#[test]
fn a_late_ambiguous_date_is_refused() {
    let dir = csv("01/01/2024", "01/02/2024");
    for command in ["cat a.csv", "convert a.csv a.parquet"] {
        dir.refuses(command, 1, &["'01/02/2024'", "--dates dmy"]);
    }
}

#[test]
fn the_note_names_the_late_value_that_made_a_column_text() {
    assert!(
        csv("12", "twelve")
            .log("convert a.csv a.parquet")
            .contains("because it holds 'twelve'")
    );
}

#[test]
fn the_last_line_of_json_has_a_say_in_its_type() {
    for (early, last, expected) in [
        ("null", "7", ["null", "7"]),
        ("1", "2.5", ["1.0", "2.5"]),
        ("1", "\"one\"", ["\"1\"", "\"one\""]),
        ("[]", "[true]", ["[]", "[true]"]),
        (
            "{\"a\":1}",
            "{\"b\":2}",
            ["{\"a\":1,\"b\":null}", "{\"a\":null,\"b\":2}"],
        ),
    ] {
        assert_eq!(
            ends(&jsonl(early, last), "a.jsonl"),
            expected,
            "{early}, then {last}"
        );
    }
}

#[test]
fn json_that_changes_shape_is_refused_by_its_line() {
    jsonl("1", "[1]").refuses("cat a.jsonl", 1, &["line 25001", "key v", "another shape"]);
}

#[test]
fn two_json_objects_on_one_line_are_refused() {
    let dir = Workdir::new();
    dir.write("a.jsonl", "{\"v\":1}\n{\"v\":2} {\"v\":2.5,\"w\":3}\n");
    dir.refuses("cat a.jsonl", 1, &["line 2", "one whole object"]);
}

#[test]
fn json_lines_obey_the_encoding_that_is_named() {
    let dir = Workdir::new();
    dir.write("a.jsonl", b"{\"v\":\"caf\xe9\"}\n");
    assert_eq!(
        dir.run("cat a.jsonl --encoding windows-1252 --format csv"),
        "v\ncafé\n"
    );
}

#[test]
fn the_start_of_a_json_log_can_be_read_while_its_last_line_is_unfinished() {
    let dir = Workdir::new();
    dir.write("a.jsonl", "{\"v\":1}\n\n".repeat(2_000) + "{\"v\":1,\"w");
    assert_eq!(dir.run("cat a.jsonl --limit 2 --format csv"), "v\n1\n1\n");
    dir.refuses("cat a.jsonl", 1, &["line 4001"]);
}
