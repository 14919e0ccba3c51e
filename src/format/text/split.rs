//! Splits text into records and fields.

use anyhow::{Result, bail};

use super::Dialect;

const LOB_START: &[u8] = b"externalLob(lf";

/// Sqoop writes a reference to a large object unquoted, commas and all.
#[cold]
fn lob_reference_end(bytes: &[u8], begin: usize) -> Option<usize> {
    let end = begin + bytes[begin..].iter().take(256).position(|byte| *byte == b')')? + 1;
    crate::format::lob::Reference::parse(&bytes[begin..end]).map(|_| end)
}

/// The fields of one record. Most are slices of the input; those with escapes are rebuilt in `rebuilt`.
#[derive(Default)]
pub struct Record {
    spans: Vec<Span>,
    rebuilt: String,
}

#[derive(Clone, Copy)]
struct Span {
    start: usize,
    end: usize,
    is_rebuilt: bool,
    is_quoted: bool,
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub text: &'a str,
    pub is_quoted: bool,
}

impl Record {
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// `input` is the text that this record was split from.
    #[inline]
    pub fn fields<'a>(&'a self, input: &'a str) -> impl Iterator<Item = Field<'a>> {
        self.spans.iter().map(move |span| Field {
            text: &(if span.is_rebuilt { &self.rebuilt } else { input })[span.start..span.end],
            is_quoted: span.is_quoted,
        })
    }

    pub fn is_blank(&self, input: &str) -> bool {
        self.fields(input)
            .all(|field| field.text.trim_ascii_start().is_empty() && (!field.is_quoted || self.len() > 1))
    }
}

#[derive(Clone)]
pub struct Splitter {
    pub dialect: Dialect,
    /// For files typed as `a, b, "c"`.
    pub skips_spaces: bool,
    /// The bytes at which a bare field needs a closer look.
    stops: [bool; 256],
}

impl Splitter {
    pub fn new(dialect: &Dialect) -> Self {
        let mut dialect = dialect.clone();
        // A quote that escapes itself is the doubling that every quoted field already allows.
        dialect.escape = dialect.escape.filter(|escape| Some(*escape) != dialect.enclose);
        let mut stops = [false; 256];
        for byte in [Some(dialect.field), Some(dialect.line), dialect.escape].into_iter().flatten() {
            stops[usize::from(byte)] = true;
        }
        Self { dialect, skips_spaces: false, stops }
    }

    /// Splits the record that begins at `start`, and gives the offset after it. `None` means that the
    /// record runs past the input, which cannot happen if the input `is_whole`.
    #[inline]
    pub fn split(
        &self,
        input: &str,
        start: usize,
        is_whole: bool,
        record: &mut Record,
    ) -> Result<Option<usize>> {
        let (bytes, mut at) = (input.as_bytes(), start);
        record.spans.clear();
        record.rebuilt.clear();
        loop {
            while self.skips_spaces && bytes.get(at) == Some(&b' ') {
                at += 1;
            }
            let is_quoted = self.dialect.enclose.is_some() && bytes.get(at).copied() == self.dialect.enclose;
            let begin = at;
            if !is_quoted {
                at += bytes[at..]
                    .iter()
                    .position(|byte| self.stops[usize::from(*byte)])
                    .unwrap_or(bytes.len() - at);
            }
            if at - begin == LOB_START.len() && bytes[begin..at] == *LOB_START {
                at = lob_reference_end(bytes, begin).unwrap_or(at);
            }
            if is_quoted || (self.dialect.escape.is_some() && bytes.get(at).copied() == self.dialect.escape) {
                match self.split_marked(input, begin, is_quoted, record) {
                    Some(end) => at = end,
                    None if is_whole && is_quoted => bail!("a quote is opened and never closed"),
                    None if is_whole => bail!("the text ends in an escape character"),
                    None => return Ok(None),
                }
            } else {
                record.spans.push(Span {
                    start: begin,
                    end: self.before_return(bytes, begin, at),
                    is_rebuilt: false,
                    is_quoted,
                });
            }
            match bytes.get(at) {
                None => return Ok(is_whole.then_some(at)),
                Some(byte) if *byte == self.dialect.line => return Ok(Some(at + 1)),
                Some(byte) if *byte == self.dialect.field => at += 1,
                Some(_) => bail!("there is text after a closing quote"),
            }
            if record.spans.len() > crate::limits::COLUMNS {
                bail!("a record has more than the limit of {} fields", crate::limits::COLUMNS);
            }
        }
    }

    /// Where a bare field ends, leaving out the carriage return of a CRLF.
    #[inline]
    fn before_return(&self, bytes: &[u8], start: usize, end: usize) -> usize {
        let is_crlf = end > start
            && bytes[end - 1] == b'\r'
            && self.dialect.line == b'\n'
            && bytes.get(end) == Some(&b'\n');
        end - usize::from(is_crlf)
    }

    /// A field with quotes or escapes in it. Gives the offset after it, or `None` if the input ends first.
    fn split_marked(&self, input: &str, begin: usize, is_quoted: bool, record: &mut Record) -> Option<usize> {
        let (bytes, first) = (input.as_bytes(), record.rebuilt.len());
        let quote = self.dialect.enclose.unwrap_or_default();
        let mut piece = begin + usize::from(is_quoted);
        let mut at = piece;
        loop {
            at += match is_quoted {
                true => memchr::memchr2(quote, self.dialect.escape.unwrap_or(quote), &bytes[at..])?,
                false => bytes[at..]
                    .iter()
                    .position(|byte| self.stops[usize::from(*byte)])
                    .unwrap_or(bytes.len() - at),
            };
            let is_escape = self.dialect.escape.is_some() && bytes.get(at).copied() == self.dialect.escape;
            let is_doubled_quote = is_quoted && bytes.get(at + 1) == Some(&quote);
            if !is_escape && !is_doubled_quote {
                break;
            }
            record.rebuilt.push_str(&input[piece..at]);
            bytes.get(at + 1)?;
            (piece, at) = (at + 1, at + 2);
        }
        let end = if is_quoted { at } else { self.before_return(bytes, piece + 1, at) };
        record.spans.push(if piece == begin + usize::from(is_quoted) {
            Span { start: piece, end, is_rebuilt: false, is_quoted }
        } else {
            record.rebuilt.push_str(&input[piece..end]);
            Span { start: first, end: record.rebuilt.len(), is_rebuilt: true, is_quoted }
        });
        if is_quoted {
            at += 1;
            while self.dialect.is_csv && bytes.get(at) == Some(&b' ') && self.dialect.field != b' ' {
                at += 1;
            }
            if self.dialect.line == b'\n' && matches!(bytes[at..], [b'\r'] | [b'\r', b'\n', ..]) {
                at += 1;
            }
        }
        Some(at)
    }
}
