//! `inspect`, `cat`, `convert` and `sql` on data files.

use serde_json::json;

use crate::workdir::{Workdir, snapshot, tree};

const SALES: &str = include_str!("../../labs/data/sales.csv");

fn with_sales() -> Workdir {
    let dir = Workdir::new();
    dir.write("sales.csv", SALES);
    dir
}

#[test]
fn every_format_gives_the_csv_back_and_is_known_by_its_content() {
    let dir = with_sales();
    for (extension, format) in [
        ("jsonl", "jsonl"),
        ("avro", "avro"),
        ("parquet", "parquet"),
        ("seq", "sequencefile"),
        ("orc", "orc"),
        ("csv.gz", "text"),
    ] {
        dir.run(&format!("convert sales.csv a.{extension}"));
        std::fs::rename(dir.path(&format!("a.{extension}")), dir.path("unnamed")).unwrap();
        assert_eq!(dir.run("cat unnamed --format csv"), SALES, "{format}");
        let facts = dir.json("inspect unnamed");
        assert_eq!(
            (
                &facts["format"],
                &facts["rows"],
                facts["columns"].as_array().unwrap().len()
            ),
            (&json!(format), &json!(9), 8)
        );
    }
}

#[test]
fn the_map_of_a_file_accounts_for_every_byte() {
    let dir = with_sales();
    for extension in ["avro", "parquet", "seq", "orc"] {
        dir.run(&format!("convert sales.csv a.{extension}"));
        let facts = dir.json(&format!("inspect a.{extension}"));
        let parts = facts["map"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|part| part["depth"] == 0);
        assert_eq!(
            parts
                .map(|part| part["bytes"].as_u64().unwrap())
                .sum::<u64>(),
            dir.path(&format!("a.{extension}"))
                .metadata()
                .unwrap()
                .len()
        );
    }
    dir.write(
        "unit.parquet",
        include_bytes!("../../labs/data/sales-9.parquet"),
    );
    snapshot("inspect", &dir.run("inspect unit.parquet"));
}

#[test]
fn a_csv_as_people_save_it_gives_the_clean_files_rows() {
    let dir = Workdir::new();
    let clean = "day,amount,code\n2024-01-31,1234.5,007\n2024-02-01,2.25,010\n";
    let saved = [
        "\u{feff}day,amount,code\r\n2024-01-31,1234.5,007\r\n\r\n,,\r\n2024-02-01,2.25,010\r\n",
        "Sales report;;\n\nday;amount;code\n31.01.2024;1.234,5;007\n01.02.2024;2,25;010",
        "day\tamount\tcode\t\n1/31/2024\t₹1,234.5\t007\t\n2/1/2024\t₹2.25\t010\t\n",
        "sep=|\nday | amount | code\n31-Jan-24 | 1234.5 | 007\n01-FEB-24 | 2.25 | 010\n",
    ];
    for text in saved {
        dir.write("a.csv", text);
        dir.run("convert a.csv a.parquet");
        assert_eq!(dir.run("cat a.parquet --format csv"), clean, "{text}");
    }
}

#[test]
fn an_ambiguous_date_or_number_is_refused_with_the_option_that_settles_it() {
    let dir = Workdir::new();
    dir.write("a.csv", "day;n\n01/02/2024;1.234\n");
    dir.refuses("cat a.csv", 1, &["'01/02/2024'", "--dates dmy"]);
    dir.refuses("cat a.csv --dates dmy", 1, &["'1.234'", "--decimal comma"]);
    assert_eq!(
        dir.run("cat a.csv --dates dmy --decimal comma --format csv"),
        "day,n\n2024-02-01,1234\n"
    );
}

#[test]
fn a_late_code_or_long_id_keeps_its_digits() {
    let dir = Workdir::new();
    let text = format!(
        "code,id\n{}007,123456789012345678901234567890\n",
        "1,2\n".repeat(300_000)
    );
    dir.write("a.csv", &text);
    dir.run("convert a.csv a.parquet");
    assert!(dir.run("cat a.parquet --format csv") == text);
}

#[test]
fn a_renamed_field_is_read_by_its_alias_not_given_its_default() {
    let dir = Workdir::new();
    dir.write("a.avro", include_bytes!("../../labs/data/sales-9.avro"));
    let reader = |field| {
        dir.write("r.avsc", json!({"type": "record", "name": "Sale", "namespace": "in.ac.datascience.sales", "fields": [field]}).to_string())
    };
    reader(json!({"name": "shop", "type": "string", "aliases": ["store"], "default": "unknown"}));
    assert_eq!(
        dir.run("cat a.avro --reader-schema r.avsc --limit 1 --format csv"),
        "shop\nVijayawada\n"
    );
    reader(json!({"name": "qty", "type": "int"}));
    dir.refuses(
        "cat a.avro --reader-schema r.avsc",
        1,
        &["qty cannot go from long to int"],
    );
}

#[test]
fn a_file_that_is_cut_short_is_named_and_leaves_no_output() {
    let dir = with_sales();
    for name in ["a.avro", "a.parquet", "a.seq", "a.orc"] {
        dir.run(&format!("convert sales.csv {name}"));
        let bytes = std::fs::read(dir.path(name)).unwrap();
        dir.write(name, &bytes[..bytes.len() - 30]);
        dir.refuses(
            &format!("convert {name} out/b.csv"),
            1,
            &[name, "cut short"],
        );
        assert_eq!(tree(&dir.path("out")), []);
    }
}

#[test]
fn a_small_file_that_claims_a_huge_block_is_refused() {
    let dir = Workdir::new();
    dir.write(
        "a.seq",
        [
            &b"SEQ\x06\x01k\x01v\0\0\0\0\0\0"[..],
            &[7; 16],
            b"\x7f\xff\xff\xff\0\0\0\0",
        ]
        .concat(),
    );
    dir.refuses("cat a.seq", 1, &["claims 2147483647 bytes", "256 MiB"]);
}

#[test]
fn a_value_that_the_target_cannot_hold_is_refused() {
    let dir = Workdir::new();
    dir.write("a.jsonl", "{\"price\": 0.12345678901234567891}\n");
    dir.refuses(
        "convert a.jsonl a.orc",
        1,
        &["column price", "Use Parquet or Avro"],
    );
}

#[test]
fn a_query_reads_only_the_partitions_that_it_needs() {
    let dir = with_sales();
    dir.run("convert sales.csv by --partition-by store");
    let query = "SELECT SUM(revenue) FROM t WHERE store IN ('Guntur', 'Nowhere')";
    assert_eq!(dir.sql(query, "by"), "4200.0");
    assert!(
        dir.log(&format!("sql \"{query}\" --table t=by --stats"))
            .contains("Files: 1 read")
    );
}

#[test]
fn a_partition_value_stays_one_folder() {
    let dir = Workdir::new();
    dir.write("a.csv", "n,key\n1,../x\n2,\n");
    dir.run("convert a.csv by --partition-by key");
    assert_eq!(dir.run("cat by --format csv"), dir.read("a.csv"));
    assert!(dir.path("by/key=..%2Fx").is_dir());
}

#[test]
fn sums_of_decimals_are_exact() {
    let dir = Workdir::new();
    dir.write(
        "a.csv",
        "short,long\n0.10,12345678901234567890.01\n0.20,0.02\n",
    );
    assert_eq!(
        dir.sql("SELECT SUM(short), SUM(long), MAX(long) FROM t", "a.csv"),
        "0.3,12345678901234567890.03,12345678901234567890.01"
    );
    assert_eq!(
        dir.sql("SELECT COUNT(*) FROM t WHERE long > 5", "a.csv"),
        "1"
    );
}

#[test]
fn conditions_joined_by_or_give_each_row_once() {
    let dir = with_sales();
    dir.run("convert sales.csv by --partition-by store");
    assert_eq!(
        dir.sql(
            "SELECT COUNT(*) FROM t WHERE store = 'Guntur' OR qty = 8 OR revenue > 2000",
            "by"
        ),
        "3"
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let dir = Workdir::new();
    dir.write("a.csv", "n\n".to_string() + &"1\n".repeat(200_000));
    let mut child = dir.spawn("cat a.csv --format csv");
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn joins_and_conditions_agree_with_plain_sqlite() {
    let dir = with_sales();
    dir.run("convert sales.csv by --partition-by store --row-group-rows 1");
    let queries = [
        "SELECT COUNT(*) FROM t WHERE qty < 8 OR qty > 5 OR store = 'Guntur'",
        "SELECT COUNT(*), COUNT(a.qty), COUNT(b.qty) FROM t a FULL JOIN t b ON a.qty = b.qty + 2",
        "SELECT COUNT(*), COUNT(a.qty) FROM t a RIGHT JOIN t b ON a.store = b.store AND a.qty > \
         10 AND b.revenue > 700",
        "SELECT COUNT(*) FROM t a JOIN t b ON a.store = b.store OR a.product = b.product",
        "SELECT COUNT(*) FROM t a LEFT JOIN t b ON a.qty = b.qty * 2 WHERE b.store IS NULL",
    ];
    for query in queries {
        let plain = dir.sql(&query.replace(" t ", " sales "), "by");
        assert_eq!(dir.sql(query, "by"), plain, "{query}");
    }
}

#[test]
fn a_partition_column_keeps_its_type() {
    let dir = Workdir::new();
    dir.write(
        "a.csv",
        "n,price,ok\n1,2.50,true\n2,10.25,false\n3,11.00,true\n",
    );
    dir.run("convert a.csv by --partition-by price,ok");
    assert_eq!(
        dir.sql("SELECT n, price FROM t WHERE price > 10 AND ok", "by"),
        "3,11.00"
    );
}

#[test]
fn a_long_decimal_is_never_compared_as_text() {
    let dir = Workdir::new();
    dir.write("a.csv", "k,v\n1,12345678901234567.89\n2,-2.00\n");
    dir.refuses(
        "sql 'SELECT k FROM t GROUP BY k HAVING MAX(v) > 10' --table t=a.csv",
        1,
        &["COLLATE decimal"],
    );
    assert_eq!(
        dir.sql(
            "SELECT k FROM t GROUP BY k HAVING MAX(v) COLLATE decimal > '10'",
            "a.csv"
        ),
        "1"
    );
}

#[test]
fn a_sparse_first_row_is_not_taken_for_a_title() {
    let dir = Workdir::new();
    dir.write("a.csv", "1,ann,,\n2,bob,x,y\n3,cy,x,y\n");
    assert_eq!(dir.sql("SELECT COUNT(*) FROM t", "a.csv"), "3");
}

#[test]
fn a_folders_headings_match_in_any_letter_case() {
    let dir = Workdir::new();
    dir.write("in/a.csv", "ID,x\n1,a\n");
    dir.write("in/b.csv", "id,X\n2,b\n");
    assert_eq!(dir.run("cat in --format csv"), "ID,x\n1,a\n2,b\n");
}

#[test]
fn a_query_on_wide_decimals_gives_every_row_however_many() {
    let dir = Workdir::new();
    for rows in [3, 40_000] {
        let text: String = (0..rows)
            .map(|row| format!("{row}.50,true,n{row},\n"))
            .collect();
        dir.write("a.csv", format!("price,sold,name,note\n{text}"));
        assert!(dir.run("sql 'SELECT * FROM t' --table t=a.csv --format csv") == dir.read("a.csv"));
    }
}

#[test]
fn a_table_lines_up_wide_characters_and_numbers() {
    let dir = Workdir::new();
    dir.write("a.csv", "name,n,note\n東京,5,a\nPune,1200,\n👨‍👩‍👧,7,b\n");
    assert_eq!(
        dir.run("cat a.csv"),
        "name     n  note\n────────────────\n東京     5  a\nPune  1200  NULL\n👨‍👩‍👧       7  b\n"
    );
}
