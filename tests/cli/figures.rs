//! `figures`: the verdicts, the exported files, and an instructor's own course.

use serde_json::json;

use crate::workdir::{Workdir, figure, snapshot, tree};

#[test]
fn the_figures_are_pinned() {
    snapshot("figures", &Workdir::new().run("figures"));
}

#[test]
fn the_headline_figures_are_those_that_the_unit_and_the_real_tools_give() {
    let figures = Workdir::new().json("figures");
    let revenue: f64 = include_str!("../../labs/data/sales.csv")
        .lines()
        .skip(1)
        .map(|line| line.split(',').nth(6).unwrap().parse::<f64>().unwrap())
        .sum();
    let expected = [
        ("orders.revenue", json!(10 * revenue as u64), "reproduced"),
        (
            "splits.key.sqoop.rows",
            json!([23, 22, 22, 23]),
            "corrected",
        ),
        ("splits.qty.rows", json!([40, 20, 20, 10]), "reproduced"),
        (
            "rolls.default.file_bytes",
            json!([1067, 1067, 1067, 1069]),
            "corrected",
        ),
        (
            "parquet.specimen.revenue_with_footer_bytes",
            json!(143 + 1623 + 8),
            "added",
        ),
        (
            "compression.specimen.repetitive.ratio",
            json!(303.4),
            "reproduced",
        ),
        ("backpressure.refused", json!([0, 8, 0, 0]), "reproduced"),
        // Ten lines were read and four delivered; tail then shows the last ten of the thirty new
        // ones.
        (
            "durability.exec_memory.lost",
            json!((10 - 4) + (30 - 10)),
            "added",
        ),
        (
            "fan_trap.joined_revenue",
            json!(10 * revenue as u64),
            "added",
        ),
    ];
    for (id, value, verdict) in expected {
        assert_eq!(
            (
                &figure(&figures, id)["value"],
                figure(&figures, id)["verdict"].as_str()
            ),
            (&value, Some(verdict)),
            "{id}"
        );
    }
    assert_eq!(
        figure(&figures, "compression.avro_bytes")["verdict"],
        "writer-dependent"
    );
}

#[test]
fn changing_one_sales_row_moves_the_figures_and_fails() {
    let mut dir = Workdir::new();
    dir.run("course mine");
    dir.write(
        "mine/data/sales.csv",
        dir.read("mine/data/sales.csv").replace("2800.0", "2900.0"),
    );
    dir.env.push(("INGESTLAB_LABS", "mine".into()));
    let output = dir.attempt("figures --format json", "");
    let figures = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(
        figure(&figures, "import.revenue")["value"],
        128_800 + 10 * 100
    );
    for id in [
        "orders.revenue",
        "import.revenue",
        "parquet.specimen.revenue_bytes",
    ] {
        assert_eq!(figure(&figures, id)["verdict"], "drifted", "{id}");
    }
}

#[test]
fn two_exports_give_the_same_bytes_and_their_tables_are_pinned() {
    let dir = Workdir::new();
    let [first, second] = ["a", "b"].map(|folder| {
        (
            dir.run(&format!("figures --out {folder}")),
            tree(&dir.path(folder)),
        )
            .1
    });
    assert!(first == second);
    let tables = first.iter().filter(|(name, _)| name.starts_with("tables/"));
    snapshot(
        "exported-tables",
        &tables
            .map(|(name, bytes)| format!("== {name}\n{}", String::from_utf8_lossy(bytes)))
            .collect::<String>(),
    );
    assert!(
        dir.read("a/charts/compression.svg")
            .contains("bytes, log scale")
            && dir.read("a/manifest.json").contains("\"parquet\": \"59.")
    );
    assert!(
        dir.read("a/figures.csv")
            .contains("\norders.rows,1,90,90,reproduced,unit 4.1\n")
    );
}

#[test]
fn an_export_does_not_overwrite_an_instructors_own_file() {
    let dir = Workdir::new();
    dir.write("notes/figures.csv", "mine");
    dir.refuses("figures --out notes", 1, &["did not write it"]);
    assert_eq!(
        tree(&dir.path("notes")),
        [("figures.csv".into(), b"mine".to_vec())]
    );
}

#[test]
fn against_lists_what_moved_and_only_then_fails() {
    let dir = Workdir::new();
    dir.write("old.json", dir.run("figures --format json"));
    dir.run("figures --against old.json");
    dir.write(
        "old.json",
        dir.read("old.json")
            .replacen("\"value\": 90", "\"value\": 91", 1),
    );
    let output = dir.attempt("figures --against old.json --format json", "");
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["rows"],
        json!([["orders.rows", "91", "90"]])
    );
}

#[test]
fn notes_get_figures_and_tables_and_keep_their_other_braces() {
    let dir = Workdir::new();
    dir.write(
        "notes.md",
        "{{ parquet.specimen.revenue_bytes }} {#anchor} {{\\bf x}} {{splits.qty.rows[0]}}\n\
         {{ table.seed-totals }}\n",
    );
    assert!(
        dir.run("figures --render notes.md")
            .starts_with("143 {#anchor} {{\\bf x}} 40\n| source | rows | revenue |\n")
    );
}

#[test]
fn an_unknown_id_is_refused_with_its_line_and_the_nearest() {
    let dir = Workdir::new();
    dir.write("notes.md", "fine\n{{ orders.revenu }}\n");
    dir.refuses(
        "figures --render notes.md",
        1,
        &["line 2", "nearest is orders.revenue"],
    );
}
