//! Lab 5: where a large value goes, and whether the database is still needed to read it.

use anyhow::Result;

use super::measure::number;
use super::{Bench, Experiment};
use crate::format::ReadOptions;
use crate::format::lob::Reference;
use crate::format::text::Dialect;
use crate::format::text::read_records;
use crate::report::Chart;
use crate::base::disk;
use crate::row;

#[derive(clap::Args)]
pub struct Options {
    /// The longest value that stays in its row
    #[arg(long, default_value_t = 1024, value_name = "BYTES")]
    inline_lob_limit: u32,
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        let (start, dir, limit) = (bench.database("start.db")?, bench.dir.clone(), self.inline_lob_limit);
        bench
            .import(&format!("{start} --table documents -m 1 --as-avrodatafile --target-dir {dir}/inline"))?;
        let original = bench.open("inline", ReadOptions::default())?.collect()?;
        bench.show().hdfs(&format!("-cp -f {dir}/start.db {dir}/shop.db"))?;
        let import = format!(
            "--connect jdbc:sqlite:{dir}/shop.db --table documents -m 1 --inline-lob-limit {limit} --delete-target-dir"
        );
        bench.show().import(&format!("{import} --target-dir {dir}/documents"))?;
        bench.import(&format!("{import} --direct --target-dir {dir}/direct"))?;
        bench.show().hdfs(&format!("-rm {dir}/shop.db"))?;
        let (lengths, _) = bench.show().sql(
            "SELECT id, length(scan), length(transcript) FROM d",
            &[("d", "documents")],
            "",
        )?;

        let part = bench.hdfs(&format!("-cat {dir}/documents/part-m-00000"))?;
        let records = read_records(&part, &Dialect::default())?;
        let place = |field: &String| {
            Reference::parse(field.as_bytes())
                .map_or("the value".into(), |it| format!("externalLob(lf,…,{},{})", it.offset, it.length))
        };
        let lines = lengths.iter().zip(&records).map(|(lengths, fields)| {
            row![number(&lengths[0]), number(&lengths[1]), place(&fields[1]), place(&fields[2])]
        });
        bench.table(
            "lob-rows",
            "What the part file holds",
            &["id", "length", "BLOB column", "CLOB column"],
            lines,
        );
        let lob_bytes = if bench.path("documents/_lob").exists() {
            disk::total_size(&disk::list(&bench.path("documents/_lob"))?)?
        } else {
            0
        };
        bench.chart(
            Chart::bars("lob-bytes", "Where the bytes went", "bytes", ["part file", "LobFiles"])
                .with("bytes", [part.len() as u64, lob_bytes]),
        );

        let returned = bench.open("documents", ReadOptions::default())?.collect()?;
        let is_same = |row: &usize| returned.slice(*row, 1).columns() == original.slice(*row, 1).columns();
        bench.figure(
            "lob.values_outside",
            records.iter().flatten().filter(|field| Reference::parse(field.as_bytes()).is_some()).count(),
        );
        bench.figure("lob.part_file_bytes", part.len());
        bench.figure("lob.lobfile_bytes", lob_bytes);
        bench.figure("lob.rows_read_back", (0..returned.num_rows()).filter(is_same).count());
        let direct = bench.hdfs(&format!("-cat {dir}/direct/part-m-00000"))?;
        bench.fact("is_direct_same", part == direct);
        bench.fact("rows", original.num_rows());
        bench.fact("limit", limit);
        Ok(())
    }
}
