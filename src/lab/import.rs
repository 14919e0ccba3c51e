//! Lab 3: an import in three formats, checked by count and by money, and what a count alone would miss.

use anyhow::Result;

use super::measure::{distinct_values, number, rupees};
use super::{Bench, Experiment};
use crate::format::ReadOptions;
use crate::format::avro::sqoop_type_name;
use crate::format::text::Dialect;
use crate::format::text::read_records;
use crate::report::Chart;
use crate::row;
use crate::base::words;

#[derive(clap::Args)]
pub struct Options {
    #[arg(short = 'm', long, default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..=64))]
    num_mappers: u16,
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        let (shop, dir, mappers) = (bench.database("shop.db")?, bench.dir.clone(), self.num_mappers);
        bench.show().hdfs(&format!("-rm -r -f {dir}/out"))?;
        let source: Vec<_> = bench
            .eval(&shop, "SELECT COUNT(*), SUM(revenue) FROM orders")?
            .concat()
            .iter()
            .map(|cell| number(cell))
            .collect();
        let (mut lines, mut totals, mut columns) =
            (vec![row!["the table", "", "", source[0], rupees(&source[1])]], Vec::new(), Vec::new());
        for (name, flag) in
            [("text", "--as-textfile"), ("avro", "--as-avrodatafile"), ("parquet", "--as-parquetfile")]
        {
            let out = format!("out/{name}");
            columns = bench
                .show()
                .import(&format!("{shop} --table orders -m {mappers} {flag} --target-dir {dir}/{out}"))?
                .columns;
            let [rows, revenue] = bench
                .show_if(name == "parquet")
                .numbers("SELECT COUNT(*), SUM(revenue) FROM t", &[("t", &out)])?;
            lines.push(row![name, bench.sizes(&out)?.len(), bench.size(&out)?, rows, rupees(&revenue)]);
            totals.push(vec![rows, revenue]);
        }
        bench.table(
            "import-check",
            "In, and out again",
            &["where", "files", "bytes", "rows", "revenue"],
            lines,
        );
        bench.figure("import.rows", &totals[0][0]);
        bench.figure("import.revenue", &totals[0][1]);
        bench.figure("import.formats_agreeing", totals.iter().filter(|total| **total == source).count());
        let types = columns.chunk_by(|first, second| first.kind == second.kind).map(|same| {
            row![
                words::join(same.iter().map(|column| &column.name), ", "),
                same[0].kind.sql_name(),
                same[0].kind.java_name(),
                sqoop_type_name(&same[0])
            ]
        });
        bench.table(
            "import-types",
            "Types (SQLite's INTEGER has 64 bits)",
            &["column", "SQL", "Java", "Avro"],
            types,
        );

        mapper_cost(bench, &shop)?;
        narrowed_key(bench, &shop)?;
        ambiguous_text(bench, &shop)?;
        bench.write("password", "only a server would ask for this")?;
        let query = "--query 'SELECT order_id, revenue FROM orders WHERE qty > 10 AND $CONDITIONS' --split-by order_id";
        let selected = bench
            .show()
            .import(&format!("{shop} --password-file {dir}/password {query} --target-dir {dir}/out/query"))?;
        bench.figure("import.query.rows", selected.rows());
        Ok(())
    }
}

fn mapper_cost(bench: &mut Bench, shop: &str) -> Result<()> {
    let (counts, mut lines, mut sizes) = ([1, 4, 16], Vec::new(), Vec::new());
    for mappers in counts {
        let out = format!("cost/m{mappers}");
        let imported = bench.import(&format!(
            "{shop} --table orders -m {mappers} --as-avrodatafile --target-dir {}/{out}",
            bench.dir
        ))?;
        sizes.push(bench.size(&out)?);
        lines.push(row![mappers, imported.connections, bench.sizes(&out)?.len(), bench.size(&out)?]);
    }
    bench.table(
        "import-mappers",
        "What more mappers cost",
        &["mappers", "connections", "files", "Avro bytes"],
        lines,
    );
    bench.chart(
        Chart::bars(
            "mapper-cost",
            "The same rows, in more files",
            "Avro bytes",
            counts.map(|count| words::count(count, "mapper")),
        )
        .with("bytes", sizes.clone()),
    );
    bench.figure("import.avro_bytes_by_mappers", sizes);
    Ok(())
}

fn narrowed_key(bench: &mut Bench, shop: &str) -> Result<()> {
    let import = |out: &str, flags: &str| {
        format!("{shop} --table accounts -m 1 --validate --target-dir {}/{out} {flags}", bench.dir)
    };
    let narrowing = "--map-column-java account_no=Double";
    let commands = [
        import("out/exact", ""),
        import("out/double", &format!("{narrowing} --faithful")),
        import("out/refused", narrowing),
    ];
    let mut lines = Vec::new();
    for ((case, out), command) in
        [("as declared", "out/exact"), ("as a Double (F)", "out/double"), ("as a Double, sums checked", "")]
            .into_iter()
            .zip(commands)
    {
        if bench
            .show_if(out == "out/double")
            .import(&command)
            .is_err_and(|error| error.to_string().contains("validating sums"))
        {
            lines.push(row![case, "fails", "-", "-"]);
            continue;
        }
        let landed = bench.open(out, ReadOptions::default())?.collect()?;
        let distinct = distinct_values(&landed)?[1];
        lines.push(row![case, "passes", landed.num_rows(), distinct]);
        bench.figure(&format!("import.long_key.{}.distinct", &out[4..]), distinct);
    }
    bench.table(
        "import-long-key",
        "A 38-digit key; (F) is real Sqoop's behaviour, by --faithful",
        &["imported", "--validate", "rows", "distinct keys"],
        lines,
    );
    Ok(())
}

fn ambiguous_text(bench: &mut Bench, shop: &str) -> Result<()> {
    let (mut lines, mut damaged, dir) = (Vec::new(), 0, bench.dir.clone());
    bench.import(&format!("{shop} --table feedback -m 1 --as-avrodatafile --target-dir {dir}/text/avro"))?;
    let stored = bench.open("text/avro", ReadOptions::default())?.collect()?;
    let view = crate::value::View::column(&stored, 1)?;
    let spell = |value: Option<&str>| value.map_or("NULL".into(), words::excerpt);
    for row in 0..stored.num_rows() {
        let import = format!(
            "{shop} --table feedback -m 1 --where id={} --delete-target-dir --target-dir {dir}/text/row",
            row + 1
        );
        let is_refused = bench.import(&import).is_err();
        bench.import(&format!("{import} --faithful"))?;
        let written = bench.hdfs(&format!("-cat {dir}/text/row/part-m-00000"))?;
        let fields = read_records(&written, &Dialect::default())?.swap_remove(0);
        let original = if let crate::value::Cell::Text(text) = view.get(row) { Some(text) } else { None };
        let returned = Some(fields[1].as_str()).filter(|text| *text != Dialect::default().null_string);
        damaged += usize::from(returned != original);
        lines.push(row![
            spell(original),
            words::one_line(written.trim_end(), 40),
            spell(returned),
            if is_refused { "refused" } else { "written" }
        ]);
    }
    bench.table(
        "import-text",
        "Sqoop's default text",
        &["value", "line (F)", "reads back as", "by default here"],
        lines,
    );
    bench.figure("import.text.faithful.values_changed", damaged);
    Ok(())
}
