//! `convert`: rewrites a file or a folder in the format that the output's name asks for.

mod pack;
mod partition;

use std::path::Path;

use anyhow::{Context, Result};

use crate::base::refusal::Refusal;
use crate::base::{disk, parallel, words};
use crate::format::avro::AvroForm;
use crate::format::parquet::ParquetOptions;
use crate::format::sequencefile::SequenceOptions;
use crate::format::text::{CsvOptions, TextOptions};
use crate::format::{self, Codec, Dataset, Format, ReadOptions, Scan, WriteOptions};
use crate::home::{Place, Side, Staging, Workbench};

#[derive(clap::Parser)]
pub struct Request {
    /// A file or a folder, local or hdfs:///
    pub input: String,
    /// Ends in .csv, .tsv, .jsonl, .avro, .parquet, .seq or .orc. An existing file is replaced
    pub output: String,
    /// none, snappy, gzip, deflate, bzip2 or zstd [default: snappy for Parquet, deflate for ORC,
    /// else none]
    #[arg(long)]
    pub codec: Option<Codec>,
    /// Make OUTPUT a folder of COLUMN=VALUE folders, in Parquet unless its name says otherwise
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS")]
    pub partition_by: Vec<String>,
    /// Keep only these columns, in this order
    #[arg(long, value_delimiter = ',')]
    pub columns: Option<Vec<String>>,
    /// Read Avro input with this schema (.avsc)
    #[arg(long, value_name = "FILE")]
    pub reader_schema: Option<String>,
    /// Write Avro output with this schema (.avsc)
    #[arg(long, value_name = "FILE")]
    pub writer_schema: Option<String>,
    /// Store each file of the folder INPUT whole, under its name, in the SequenceFile OUTPUT
    #[arg(long, conflicts_with_all = ["unpack", "partition_by", "columns"])]
    pub pack: bool,
    /// Undo --pack, into the new folder OUTPUT
    #[arg(long, conflicts_with_all = ["partition_by", "columns", "codec"])]
    pub unpack: bool,
    #[command(flatten)]
    pub csv: CsvOptions,
    #[command(flatten)]
    pub parquet: ParquetOptions,
    #[command(flatten)]
    pub sequence: SequenceOptions,
}

/// Gives the rows written.
pub fn run(workbench: &Workbench, request: &Request) -> Result<u64> {
    let home = &workbench.home;
    let input = home.existing(&request.input, Side::Local)?;
    let output = home.place(&request.output, Side::Local)?;
    require!(
        !output.path.starts_with(&input.path) && !input.path.starts_with(&output.path),
        Protected,
        "{output} and {input} are the same, or one is inside the other. Write somewhere else"
    );
    home.check_removable(&output)?;
    let makes_folder = request.unpack || !request.partition_by.is_empty();
    require!(
        makes_folder || !output.path.is_dir(),
        Protected,
        "{output} is a folder. Name a file"
    );
    require!(
        !request.unpack || !output.path.exists(),
        Protected,
        "{output} already exists. Name a new folder"
    );
    if !request.partition_by.is_empty() && output.path.exists() {
        let is_partitioned = output.path.is_dir()
            && disk::list(&output.path)?
                .iter()
                .all(|entry| entry.is_dir() && disk::name(entry).contains('='));
        require!(
            is_partitioned,
            Protected,
            "{output} already exists, and is not a folder of partitions. Name a new folder"
        );
    }
    let (options, suffix) = write_options(workbench, request, &output, makes_folder)?;
    let staging = Staging::begin(home, &output)?;
    let rows = if request.pack {
        pack::pack(&input, &staging.output(), &options)?
    } else if request.unpack {
        pack::unpack(&input, &staging.output())?
    } else {
        let attempt = |guesses_from_sample| {
            rewrite(
                workbench,
                request,
                &input,
                &staging.output(),
                (&options, &suffix),
                guesses_from_sample,
            )
        };
        match attempt(true) {
            Err(error) if Refusal::of(&error) == Some(Refusal::WrongGuess) => {
                disk::remove(&staging.output())?;
                attempt(false)
            }
            done => done,
        }
        .with_context(|| format!("{output} was not written"))?
    };
    let bytes = disk::total_size(&disk::files(&staging.output(), |_| true)?)?;
    staging.replace(Vec::new())?;
    let unit = if request.pack || request.unpack {
        "file"
    } else {
        "row"
    };
    workbench.log.info(format_args!(
        "Wrote {} to {output}: {}",
        words::count(rows, unit),
        words::count(bytes, "byte")
    ));
    Ok(rows)
}

/// Also gives the suffix for part files.
fn write_options(
    workbench: &Workbench,
    request: &Request,
    output: &Place,
    makes_folder: bool,
) -> Result<(WriteOptions, String)> {
    let name = disk::name(&output.path).to_lowercase();
    let by_name = Codec::COMPRESSING
        .into_iter()
        .find(|codec| name.ends_with(codec.suffix()));
    let stem = name.trim_end_matches(by_name.unwrap_or_default().suffix());
    let (format, extension) = match stem.rsplit_once('.').map(|(_, extension)| extension) {
        Some(extension @ ("csv" | "tsv")) => (Format::Text, extension),
        Some("jsonl" | "ndjson" | "json") => (Format::Jsonl, "jsonl"),
        Some("avro") => (Format::Avro, "avro"),
        Some("parquet") => (Format::Parquet, "parquet"),
        Some("seq" | "sequencefile") => (Format::SequenceFile, "seq"),
        Some("orc") => (Format::Orc, "orc"),
        _ if makes_folder => (Format::Parquet, "parquet"),
        _ => refuse!(
            Usage,
            "{output} does not say which format to write. End it in .csv, .tsv, .jsonl, .avro, \
             .parquet, .seq or .orc"
        ),
    };
    let codec = request.codec.or(by_name);
    let is_text = matches!(format, Format::Text | Format::Jsonl);
    let codec_suffix = if is_text {
        codec.unwrap_or_default().suffix()
    } else {
        ""
    };
    let is_named_right = makes_folder || by_name.unwrap_or_default().suffix() == codec_suffix;
    require!(
        is_named_right,
        Usage,
        "with this format and codec, the output's name should end in .{extension}{codec_suffix}"
    );
    require!(
        !request.pack || format == Format::SequenceFile,
        Usage,
        "--pack writes a SequenceFile. End the output's name in .seq"
    );
    require!(
        request.writer_schema.is_none() || format == Format::Avro,
        Usage,
        "--writer-schema needs an output that ends in .avro"
    );
    let schema = workbench.home.read_if_named(&request.writer_schema)?;
    let options = WriteOptions {
        format,
        codec,
        marker: workbench.clock.marker(),
        // Partitions are written side by side already.
        spare_threads: if makes_folder {
            0
        } else {
            parallel::stream_threads() - 1
        },
        text: TextOptions::csv(if extension == "tsv" { b'\t' } else { b',' }),
        avro: schema.map_or(AvroForm::Native, AvroForm::Given),
        parquet: request.parquet.clone(),
        sequence: request.sequence.clone(),
    };
    Ok((options, format!(".{extension}{codec_suffix}")))
}

fn rewrite(
    workbench: &Workbench,
    request: &Request,
    input: &Place,
    output: &Path,
    (options, suffix): (&WriteOptions, &str),
    guesses_from_sample: bool,
) -> Result<u64> {
    let reader_schema = workbench.home.read_if_named(&request.reader_schema)?;
    let read = ReadOptions {
        csv: CsvOptions {
            avoids_decimals_and_times: options.format == Format::Orc,
            ..request.csv.clone()
        },
        reader_schema,
        guesses_from_sample,
        log: workbench.log.clone(),
        ..ReadOptions::default()
    };
    let dataset = Dataset::open(&workbench.home, input, &read)?;
    let scan = Scan {
        columns: request.columns.clone(),
        ..Scan::default()
    };
    let schema = dataset.scanned_schema(&scan)?;
    let progress = workbench.log.counter("rows");
    let mut rows = 0;
    require!(
        !schema.fields().is_empty(),
        Invalid,
        "{input} is empty: it has no columns to convert"
    );
    let mut batches = parallel::read_ahead(dataset.read(&scan)?).inspect(|batch| {
        rows += batch.as_ref().map_or(0, |batch| batch.num_rows() as u64);
        progress.set_position(rows);
    });
    if request.partition_by.is_empty() {
        let mut writer = format::create(output, &schema, options)?;
        batches.try_for_each(|batch| writer.write(&batch?))?;
        writer.finish()?;
    } else {
        partition::write(
            &mut batches,
            &schema,
            &request.partition_by,
            output,
            suffix,
            options,
        )?;
    }
    drop(batches);
    Ok(rows)
}
