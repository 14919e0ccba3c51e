//! Splits text into records and fields.

use std::ops::Range;

use anyhow::{Result, bail};

use super::Dialect;
use crate::base::limits;

const LOB_START: &[u8] = b"externalLob(lf";

/// Sqoop writes a reference to a large object unquoted, commas and all.
#[cold]
fn lob_reference_end(bytes: &[u8], begin: usize) -> Option<usize> {
    let end = begin + bytes[begin..].iter().take(256).position(|byte| *byte == b')')? + 1;
    crate::format::lob::Reference::parse(&bytes[begin..end]).map(|_| end)
}

/// The fields of one record of `input` at a time. Most are slices of it; those with escapes are rebuilt.
pub struct Record<'a> {
    input: &'a str,
    spans: Vec<Span>,
    rebuilt: String,
    stops: Stops,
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

    #[inline(always)]
    pub fn fields(&self) -> impl Iterator<Item = Field<'_>> {
        self.spans.iter().map(
            #[inline(always)]
            |span| Field {
                text: &(if span.is_rebuilt { &self.rebuilt } else { self.input })[span.start..span.end],
                is_quoted: span.is_quoted,
            },
        )
    }

    #[inline(always)]
    pub fn is_blank(&self) -> bool {
        self.fields()
            .all(|field| field.text.trim_ascii_start().is_empty() && (!field.is_quoted || self.len() > 1))
    }
}

/// Finds the bytes at which a bare field needs a closer look. Most fields are too short to repay a call to
/// `memchr`, so 64 bytes are searched at once, for all the fields in them.
struct Stops {
    wanted: [u8; 3],
    /// The bytes searched last, and a bit for each of them that is a stop.
    window: Range<usize>,
    found: u64,
}

impl Stops {
    /// The first stop from `at` on, or the end.
    #[inline(always)]
    fn next(&mut self, bytes: &[u8], at: usize) -> usize {
        match self.window.contains(&at).then(|| self.found >> (at - self.window.start)) {
            Some(found @ 1..) => at + found.trailing_zeros() as usize,
            _ => self.search(bytes, at),
        }
    }

    #[inline(never)]
    fn search(&mut self, bytes: &[u8], at: usize) -> usize {
        let [a, b, c] = self.wanted;
        if let Some(window) = bytes[at..].first_chunk::<64>() {
            let mut flags = [0; 64];
            for (flag, byte) in flags.iter_mut().zip(window) {
                *flag = u8::from((*byte == a) | (*byte == b) | (*byte == c));
            }
            // The multiplication gathers the low bit of each of eight bytes into the top byte.
            let gather =
                |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            self.found = flags.as_chunks().0.iter().rev().fold(0, |found, eight| found << 8 | gather(eight));
            self.window = at..at + window.len();
            if self.found != 0 {
                return at + self.found.trailing_zeros() as usize;
            }
        }
        memchr::memchr3(a, b, c, &bytes[at..]).map_or(bytes.len(), |length| at + length)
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
        dialect.escape = dialect.escape.filter(|escape| Some(*escape) != dialect.enclose);
        Self { dialect, skips_spaces: false }
    }

    /// An empty record, for [`Splitter::split`] to fill from this input.
    pub fn record<'a>(&self, input: &'a str) -> Record<'a> {
        let Dialect { field, line, escape, .. } = self.dialect;
        let stops = Stops { wanted: [field, line, escape.unwrap_or(field)], window: 0..0, found: 0 };
        Record { input, spans: Vec::new(), rebuilt: String::new(), stops }
    }

    /// Splits the record that begins at `start`, and gives the offset after it. `None` means that the
    /// record runs past the input, which cannot happen if the input `is_whole`.
    #[inline]
    pub fn split(&self, start: usize, is_whole: bool, record: &mut Record) -> Result<Option<usize>> {
        let (bytes, mut at) = (record.input.as_bytes(), start);
        let Dialect { field, line, enclose, escape, .. } = self.dialect;
        let is_at = |at: usize, mark: Option<u8>| mark.is_some_and(|mark| bytes.get(at) == Some(&mark));
        record.spans.clear();
        record.rebuilt.clear();
        while record.spans.len() <= limits::COLUMNS {
            while self.skips_spaces && is_at(at, Some(b' ')) {
                at += 1;
            }
            let (begin, is_quoted) = (at, is_at(at, enclose));
            if !is_quoted {
                at = record.stops.next(bytes, at);
            }
            if at - begin == LOB_START.len() && bytes[begin..at] == *LOB_START {
                at = lob_reference_end(bytes, begin).unwrap_or(at);
            }
            if is_quoted || is_at(at, escape) {
                match self.split_marked(begin, is_quoted, record) {
                    Some(end) => at = end,
                    None if is_whole && is_quoted => bail!("a quote is opened and never closed"),
                    None if is_whole => bail!("the text ends in an escape character"),
                    None => return Ok(None),
                }
            } else {
                let end = self.before_return(bytes, begin, at);
                record.spans.push(Span { start: begin, end, is_rebuilt: false, is_quoted });
            }
            match bytes.get(at) {
                None => return Ok(is_whole.then_some(at)),
                Some(byte) if *byte == line => return Ok(Some(at + 1)),
                Some(byte) if *byte == field => at += 1,
                Some(_) => bail!("there is text after a closing quote"),
            }
        }
        bail!("a record has more than the limit of {} fields", limits::COLUMNS)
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

    /// A field with quotes or escapes in it. Gives the offset after it, or `None` if the input ends first.
    fn split_marked(&self, begin: usize, is_quoted: bool, record: &mut Record) -> Option<usize> {
        let (input, bytes, first) = (record.input, record.input.as_bytes(), record.rebuilt.len());
        let quote = self.dialect.enclose.unwrap_or_default();
        let mut piece = begin + usize::from(is_quoted);
        let mut at = piece;
        loop {
            at += match is_quoted {
                true => memchr::memchr2(quote, self.dialect.escape.unwrap_or(quote), &bytes[at..])?,
                false => record.stops.next(bytes, at) - at,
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
