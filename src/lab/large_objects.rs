//! Lab 5: where a large value goes, and whether the database is still needed to read it.

use anyhow::Result;
use serde::Deserialize;

use super::bench::{Bench, Experiment};
use crate::base::disk;
use crate::format::lob::Reference;
use crate::format::text::{Dialect, read_records};
use crate::report::Chart;
use crate::row;

#[derive(clap::Args)]
pub struct Options {
    /// The longest value that stays in its row
    #[arg(long, default_value_t = 1024, value_name = "BYTES")]
    inline_lob_limit: u32,
}

/// The lengths of a document's two large values, as they read back.
#[derive(Deserialize)]
struct Lengths {
    id: u64,
    scan: Option<u64>,
    _transcript: Option<u64>,
}

/// What the part file holds in place of those two values. `None` is the value itself.
struct Stored {
    scan: Option<Reference>,
    transcript: Option<Reference>,
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        let dir = bench.dir.clone();
        let limit = self.inline_lob_limit;
        let start = bench.database("start.db")?;
        bench.import(&format!(
            "{start} --table documents -m 1 --as-avrodatafile --target-dir {dir}/inline"
        ))?;
        let original = bench.read("inline")?;

        // Import a copy of the database, and remove that copy before anything is read back.
        bench
            .show()
            .hdfs(&format!("-cp -f {dir}/start.db {dir}/shop.db"))?;
        let documents = format!("--connect jdbc:sqlite:{dir}/shop.db --table documents -m 1");
        let import = format!("{documents} --inline-lob-limit {limit} --delete-target-dir");
        bench
            .show()
            .import(&format!("{import} --target-dir {dir}/documents"))?;
        bench.import(&format!("{import} --direct --target-dir {dir}/direct"))?;
        bench.show().hdfs(&format!("-rm {dir}/shop.db"))?;

        let part_file = bench.hdfs(&format!("-cat {dir}/documents/part-m-00000"))?;
        rows_table(bench, &part_file)?;
        bytes_chart(bench, &part_file)?;

        let returned = bench.read("documents")?;
        let is_same =
            |row: &usize| returned.slice(*row, 1).columns() == original.slice(*row, 1).columns();
        bench.figure(
            "lob.rows_read_back",
            (0..returned.num_rows()).filter(is_same).count(),
        );
        let direct_part_file = bench.hdfs(&format!("-cat {dir}/direct/part-m-00000"))?;
        bench.fact("is_direct_same", part_file == direct_part_file);
        bench.fact("rows", original.num_rows());
        bench.fact("limit", limit);
        Ok(())
    }
}

fn rows_table(bench: &mut Bench, part_file: &str) -> Result<()> {
    let query = "SELECT id, length(scan), length(transcript) FROM d";
    let lengths: Vec<Lengths> = bench.show().sql(query, &[("d", "documents")])?;
    let mut stored = Vec::new();
    for record in read_records(part_file, &Dialect::default())? {
        let [_id, scan, transcript, ..] = &record[..] else {
            refuse!(Malformed, "documents has too few columns")
        };
        stored.push(Stored {
            scan: Reference::parse(scan.as_bytes()),
            transcript: Reference::parse(transcript.as_bytes()),
        });
    }
    let place = |field: &Option<Reference>| match field {
        Some(reference) => format!(
            "externalLob(lf,…,{},{})",
            reference.offset, reference.length
        ),
        None => "the value".into(),
    };
    let lines = lengths.iter().zip(&stored).map(|(lengths, stored)| {
        row![
            lengths.id,
            lengths.scan,
            place(&stored.scan),
            place(&stored.transcript)
        ]
    });
    bench.table(
        "lob-rows",
        "What the part file holds",
        &["id", "length", "BLOB column", "CLOB column"],
        lines,
    );
    let references = stored
        .iter()
        .flat_map(|stored| [&stored.scan, &stored.transcript])
        .flatten();
    bench.figure("lob.values_outside", references.count());
    Ok(())
}

fn bytes_chart(bench: &mut Bench, part_file: &str) -> Result<()> {
    let folder = bench.path("documents/_lob");
    let lob_bytes = if folder.exists() {
        disk::total_size(&disk::list(&folder)?)?
    } else {
        0
    };
    let chart = Chart::bars(
        "lob-bytes",
        "Where the bytes went",
        "bytes",
        ["part file", "LobFiles"],
    );
    bench.chart(chart.with("bytes", [part_file.len() as u64, lob_bytes]));
    bench.figure("lob.part_file_bytes", part_file.len());
    bench.figure("lob.lobfile_bytes", lob_bytes);
    Ok(())
}
