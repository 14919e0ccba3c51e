//! Events as the bytes of a file. After every flush the bytes so far are a whole file of their
//! format, which is what lets a restart cut a file back to its last flush.

use anyhow::Result;

use crate::base::clock::Clock;
use crate::flume::event::Event;
use crate::format::Codec;
use crate::format::avro::container::{Header as AvroHeader, write_bytes, write_long};
use crate::format::hadoop::{write_sized, write_text};
use crate::format::sequencefile::{Compression, Header, PairWriter, Writable};
use crate::value::Kind;

const EVENT_SCHEMA: &str = concat!(
    r#"{"type":"record","name":"Event","fields":["#,
    r#"{"name":"headers","type":{"type":"map","values":"string"}},"#,
    r#"{"name":"body","type":"bytes"}]}"#
);

#[derive(Clone, Copy)]
pub enum Serializer {
    Text {
        has_headers: bool,
        has_newline: bool,
    },
    Avro(Codec),
}

#[derive(Clone, Copy)]
pub enum Encoding {
    /// The time as the key, and the body as `Text` or as `BytesWritable`.
    Sequence { is_text: bool, codec: Codec },
    /// Each flush is compressed by itself.
    Stream(Serializer, Codec),
}

enum Form {
    Pairs(PairWriter, bool),
    Text {
        has_headers: bool,
        has_newline: bool,
    },
    /// The header, and the events in the block under way.
    Avro(AvroHeader, usize),
}

pub struct Encoder {
    form: Form,
    codec: Codec,
    /// One value or one block, and what is ready for the file.
    scratch: Vec<u8>,
    ready: Vec<u8>,
}

impl Encoder {
    pub fn new(encoding: Encoding, clock: &Clock) -> Self {
        let mut ready = Vec::new();
        let (form, codec) = match encoding {
            Encoding::Sequence { is_text, codec } => {
                let [key_class, value_class] =
                    [Kind::Long, if is_text { Kind::Text } else { Kind::Bytes }]
                        .map(|kind| Writable::class_for(kind).unwrap_or_default());
                let header = Header {
                    key_class,
                    value_class,
                    codec,
                    compression: Compression::Block,
                    metadata: Default::default(),
                    marker: clock.marker(),
                };
                (Form::Pairs(PairWriter::new(header), is_text), Codec::None)
            }
            Encoding::Stream(
                Serializer::Text {
                    has_headers,
                    has_newline,
                },
                codec,
            ) => (
                Form::Text {
                    has_headers,
                    has_newline,
                },
                codec,
            ),
            Encoding::Stream(Serializer::Avro(inner), codec) => {
                let header = AvroHeader {
                    names_null_codec: true,
                    ..AvroHeader::new(EVENT_SCHEMA, inner, clock.marker())
                };
                header.write(&mut ready);
                (Form::Avro(header, 0), codec)
            }
        };
        Self {
            form,
            codec,
            scratch: Vec::new(),
            ready,
        }
    }

    #[inline]
    pub fn append(&mut self, event: &Event, now_ms: i64) -> Result<()> {
        match &mut self.form {
            Form::Text {
                has_headers,
                has_newline,
            } => {
                if *has_headers {
                    self.ready.extend((event.headers_text() + " ").bytes());
                }
                self.ready.extend_from_slice(&event.body);
                self.ready.extend(has_newline.then_some(b'\n'));
            }
            Form::Pairs(pairs, is_text) => {
                self.scratch.clear();
                (if *is_text { write_text } else { write_sized })(&event.body, &mut self.scratch);
                let time: i64 = event
                    .header("timestamp")
                    .and_then(|text| text.parse().ok())
                    .unwrap_or(now_ms);
                pairs.append(&time.to_be_bytes(), &self.scratch)?;
            }
            Form::Avro(_, events) => {
                if !event.headers.is_empty() {
                    write_long(event.headers.len() as i64, &mut self.scratch);
                }
                for (key, value) in event.headers_in_java_order() {
                    write_bytes(key.as_bytes(), &mut self.scratch);
                    write_bytes(value.as_bytes(), &mut self.scratch);
                }
                write_long(0, &mut self.scratch);
                write_bytes(&event.body, &mut self.scratch);
                *events += 1;
            }
        }
        Ok(())
    }

    /// The bytes to add to the file for the events since the last flush.
    pub fn flush(&mut self) -> Result<Vec<u8>> {
        match &mut self.form {
            Form::Text { .. } => {}
            Form::Pairs(pairs, _) => pairs
                .sync()
                .and_then(|()| Ok(pairs.drain(&mut self.ready)?))?,
            Form::Avro(header, events) => {
                header.compress(&mut self.scratch)?;
                header.write_block(std::mem::take(events), &self.scratch, &mut self.ready);
                self.scratch.clear();
            }
        }
        let ready = std::mem::take(&mut self.ready);
        if self.codec == Codec::None {
            Ok(ready)
        } else {
            self.codec.compress(&ready)
        }
    }
}
