//! Splits text into records and fields.

use anyhow::Result;

use super::dialect::Dialect;
use crate::base::{limits, words};

const LOB_START: &[u8] = b"externalLob(lf";

/// Sqoop writes a reference to a large object unquoted, commas and all.
#[cold]
fn lob_reference_end(bytes: &[u8], begin: usize) -> Option<usize> {
    let end = begin
        + bytes[begin..]
            .iter()
            .take(256)
            .position(|byte| *byte == b')')?
        + 1;
    crate::format::lob::Reference::parse(&bytes[begin..end]).map(|_| end)
}

/// The fields of one record of `input` at a time. Most are slices of it; those with escapes are
/// rebuilt.
pub struct Record<'a> {
    input: &'a str,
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

impl Record<'_> {
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    #[inline]
    pub fn fields(&self) -> impl Iterator<Item = Field<'_>> {
        self.spans.iter().map(|span| Field {
            text: &(if span.is_rebuilt {
                &self.rebuilt
            } else {
                self.input
            })[span.start..span.end],
            is_quoted: span.is_quoted,
        })
    }

    #[inline]
    pub fn is_blank(&self) -> bool {
        self.fields().all(|field| {
            field.text.trim_ascii_start().is_empty() && (!field.is_quoted || self.len() > 1)
        })
    }
}

#[derive(Clone)]
pub struct Splitter {
    pub dialect: Dialect,
    /// For files typed as `a, b, "c"`.
    pub skips_spaces: bool,
}

impl Splitter {
    pub fn new(dialect: &Dialect) -> Self {
        let mut dialect = dialect.clone();
        // A quote that escapes itself is the doubling that every quoted field already allows.
        dialect.escape = dialect
            .escape
            .filter(|escape| Some(*escape) != dialect.enclose);
        Self {
            dialect,
            skips_spaces: false,
        }
    }

    /// An empty record, for [`Splitter::split`] to fill from this input.
    pub fn record<'a>(&self, input: &'a str) -> Record<'a> {
        Record {
            input,
            spans: Vec::new(),
            rebuilt: String::new(),
        }
    }

    /// Where a bare field needs a closer look: the first delimiter or escape from `at` on, or the
    /// end.
    #[inline]
    fn next_stop(&self, bytes: &[u8], at: usize) -> usize {
        let Dialect {
            field,
            line,
            escape,
            ..
        } = self.dialect;
        let found = memchr::memchr3(field, line, escape.unwrap_or(field), &bytes[at..]);
        found.map_or(bytes.len(), |length| at + length)
    }

    /// Refuses a record that does not have `width` fields.
    #[inline]
    pub fn check_width(&self, record: &Record, width: usize, has_header: bool) -> Result<()> {
        let found = record.len();
        // Spreadsheets pad rows with empty cells, past the end of the header too.
        let is_padded = || {
            has_header
                && found > width
                && record
                    .fields()
                    .skip(width)
                    .all(|field| field.text.is_empty())
        };
        if found == width || is_padded() {
            Ok(())
        } else {
            Err(self.wrong_width(found, width))
        }
    }

    fn wrong_width(&self, found: usize, width: usize) -> anyhow::Error {
        let fix = if found > width {
            "Quote the values that hold the delimiter"
        } else {
            "Check the delimiter, and quote the values that hold a newline"
        };
        let separator = words::excerpt(&char::from(self.dialect.field).to_string());
        let fields = words::count(found, "field");
        refusal!(
            Malformed,
            "{fields} separated by {separator}, for {}. {fix}",
            words::count(width, "column")
        )
    }

    /// Splits the record that begins at `start`, and gives the offset after it. `None` means that
    /// the record runs past the input, which cannot happen if the input `is_whole`.
    #[inline]
    pub fn split(
        &self,
        start: usize,
        is_whole: bool,
        record: &mut Record,
    ) -> Result<Option<usize>> {
        let bytes = record.input.as_bytes();
        let mut at = start;
        let Dialect {
            field,
            line,
            enclose,
            escape,
            ..
        } = self.dialect;
        let is_at =
            |at: usize, mark: Option<u8>| mark.is_some_and(|mark| bytes.get(at) == Some(&mark));
        record.spans.clear();
        record.rebuilt.clear();
        while record.spans.len() <= limits::COLUMNS {
            while self.skips_spaces && is_at(at, Some(b' ')) {
                at += 1;
            }
            let begin = at;
            let is_quoted = is_at(at, enclose);
            if !is_quoted {
                at = self.next_stop(bytes, at);
            }
            if at - begin == LOB_START.len() && bytes[begin..at] == *LOB_START {
                at = lob_reference_end(bytes, begin).unwrap_or(at);
            }
            if is_quoted || is_at(at, escape) {
                match self.split_marked(begin, is_quoted, record) {
                    Some(end) => at = end,
                    None if is_whole && is_quoted => {
                        refuse!(Malformed, "a quote is opened and never closed")
                    }
                    None if is_whole => refuse!(Malformed, "the text ends in an escape character"),
                    None => return Ok(None),
                }
            } else {
                let end = self.before_return(bytes, begin, at);
                record.spans.push(Span {
                    start: begin,
                    end,
                    is_rebuilt: false,
                    is_quoted,
                });
            }
            match bytes.get(at) {
                None => return Ok(is_whole.then_some(at)),
                Some(byte) if *byte == line => return Ok(Some(at + 1)),
                Some(byte) if *byte == field => at += 1,
                Some(_) => refuse!(Malformed, "there is text after a closing quote"),
            }
        }
        refuse!(
            OverLimit,
            "a record has more than the limit of {} fields",
            limits::COLUMNS
        )
    }

    /// Where a bare field ends, leaving out the carriage return of a CRLF.
    #[inline]
    fn before_return(&self, bytes: &[u8], start: usize, end: usize) -> usize {
        let is_crlf = bytes.get(end) == Some(&b'\n')
            && self.dialect.line == b'\n'
            && end > start
            && bytes[end - 1] == b'\r';
        end - usize::from(is_crlf)
    }

    /// A field with quotes or escapes in it. Gives the offset after it, or `None` if the input ends
    /// first.
    fn split_marked(&self, begin: usize, is_quoted: bool, record: &mut Record) -> Option<usize> {
        let input = record.input;
        let bytes = record.input.as_bytes();
        let first = record.rebuilt.len();
        let quote = self.dialect.enclose.unwrap_or_default();
        let mut piece = begin + usize::from(is_quoted);
        let mut at = piece;
        loop {
            at += if is_quoted {
                memchr::memchr2(quote, self.dialect.escape.unwrap_or(quote), &bytes[at..])?
            } else {
                self.next_stop(bytes, at) - at
            };
            let is_escape =
                self.dialect.escape.is_some() && bytes.get(at).copied() == self.dialect.escape;
            let is_doubled_quote = is_quoted && bytes.get(at + 1) == Some(&quote);
            if !is_escape && !is_doubled_quote {
                break;
            }
            record.rebuilt.push_str(&input[piece..at]);
            bytes.get(at + 1)?;
            piece = at + 1;
            at += 2;
        }
        let end = if is_quoted {
            at
        } else {
            self.before_return(bytes, piece + 1, at)
        };
        record
            .spans
            .push(if piece == begin + usize::from(is_quoted) {
                Span {
                    start: piece,
                    end,
                    is_rebuilt: false,
                    is_quoted,
                }
            } else {
                record.rebuilt.push_str(&input[piece..end]);
                Span {
                    start: first,
                    end: record.rebuilt.len(),
                    is_rebuilt: true,
                    is_quoted,
                }
            });
        if is_quoted {
            at += 1;
            while self.dialect.is_csv && bytes.get(at) == Some(&b' ') && self.dialect.field != b' '
            {
                at += 1;
            }
            if self.dialect.line == b'\n' && matches!(bytes[at..], [b'\r'] | [b'\r', b'\n', ..]) {
                at += 1;
            }
        }
        Some(at)
    }
}
