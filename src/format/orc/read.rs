//! Reads an ORC file one stripe at a time. Each part is checked by `claims.rs` before the library
//! sees it.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use arrow::datatypes::SchemaRef;
use orc_rust::array_decoder::NaiveStripeDecoder;
use orc_rust::projection::ProjectionMask;
use orc_rust::reader::metadata::{FileMetadata, read_metadata};
use orc_rust::schema::RootDataType;
use orc_rust::stripe::Stripe;
use orc_rust::{ArrowSchemaOptions, TimestampPrecision};

use super::claims::Claims;
use crate::base::refusal::Refusal;
use crate::base::{limits, words};
use crate::format::anatomy::Anatomy;
use crate::format::guard::decoding;
use crate::format::meter::{Chunks, Metered};
use crate::format::source::{Batches, Scan, Source, until_error};

impl orc_rust::reader::ChunkReader for Chunks {
    type T = Metered;

    fn len(&self) -> u64 {
        self.length
    }

    fn get_read(&self, start: u64) -> std::io::Result<Metered> {
        self.reader_at(start)
    }

    fn get_bytes(&self, start: u64, length: u64) -> std::io::Result<bytes::Bytes> {
        self.bytes_at(start, length)
    }
}

#[derive(Clone)]
pub struct OrcFile {
    chunks: Chunks,
    claims: Arc<Claims>,
    metadata: Arc<FileMetadata>,
    schema: SchemaRef,
}

fn arrow_schema(columns: &RootDataType) -> Result<SchemaRef> {
    // Nanoseconds would overflow outside 1677 to 2262. The library refuses a value that
    // microseconds cannot hold.
    let options =
        ArrowSchemaOptions::new().with_timestamp_precision(TimestampPrecision::Microsecond);
    decoding(|| {
        anyhow::Ok(Arc::new(
            columns.create_arrow_schema_with_options(&Default::default(), options),
        ))
    })
}

impl OrcFile {
    pub fn open(path: &Path) -> Result<Self> {
        let damaged = || {
            Refusal::Damaged.because("its footer is missing or damaged (was the file cut short?)")
        };
        let claims = Claims::of_file(Chunks::open(path)?).with_context(damaged)?;
        let mut chunks = Chunks::open(path)?;
        let metadata = decoding(|| read_metadata(&mut chunks)).with_context(damaged)?;
        let schema = arrow_schema(metadata.root_data_type())?;
        Ok(Self {
            chunks,
            claims: Arc::new(claims),
            metadata: Arc::new(metadata),
            schema,
        })
    }
}

impl Source for OrcFile {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn read(&self, scan: &Scan) -> Result<Batches> {
        let all = self.metadata.root_data_type();
        let columns = match &scan.columns {
            Some(names) => all.project(&ProjectionMask::named_roots(all, names)),
            None => all.clone(),
        };
        let schema = arrow_schema(&columns)?;
        // The footer was read when the file was opened.
        scan.meter
            .data_bytes
            .add(self.chunks.meter.data_bytes.get());
        let mut chunks = self.chunks.counting_into(&scan.meter);
        let Self {
            claims, metadata, ..
        } = self.clone();
        let mut stripes = metadata.stripe_metadatas().to_vec().into_iter();
        let mut decoder: Option<NaiveStripeDecoder> = None;
        let mut next_batch = move || loop {
            if let Some(decoder) = &mut decoder
                && let Some(batch) = decoding(|| decoder.next().transpose())?
            {
                return anyhow::Ok(Some(batch));
            }
            let Some(stripe) = stripes.next() else {
                return Ok(None);
            };
            claims.check_stripe(&stripe, &columns)?;
            decoder = Some(decoding(|| {
                let stripe = Stripe::new(&mut chunks, &metadata, &columns, &stripe)?;
                NaiveStripeDecoder::new(stripe, schema.clone(), limits::BATCH_ROWS)
            })?);
        };
        Ok(Box::new(until_error(move || {
            next_batch().context("a stripe cannot be decoded")
        })))
    }

    fn anatomy(&self) -> Result<Anatomy> {
        let metadata = &self.metadata;
        let codec = metadata.compression().map_or("none".into(), |it| {
            it.compression_type().to_string().to_lowercase()
        });
        let mut anatomy = Anatomy {
            rows: metadata.number_of_rows(),
            codec,
            ..Anatomy::default()
        };
        anatomy.header.push((
            "format version".into(),
            metadata.file_format_version().into(),
        ));
        anatomy.add(0, "magic", 0..3, "ORC");
        let mut end = 3;
        for (number, stripe) in metadata.stripe_metadatas().iter().enumerate() {
            let data = stripe.offset() + stripe.index_length();
            end = stripe.footer_offset() + stripe.footer_length();
            anatomy.add(
                0,
                format!("stripe {number}"),
                stripe.offset()..end,
                words::count(stripe.number_of_rows(), "row"),
            );
            anatomy.add(
                1,
                "index",
                stripe.offset()..data,
                "statistics within the stripe",
            );
            anatomy.add(
                1,
                "data",
                data..stripe.footer_offset(),
                "the streams of each column",
            );
            anatomy.add(
                1,
                "stripe footer",
                stripe.footer_offset()..end,
                "where each stream is",
            );
        }
        anatomy.add(
            0,
            "footer",
            end..self.chunks.length,
            "schema, stripes and statistics",
        );
        Ok(anatomy)
    }
}
