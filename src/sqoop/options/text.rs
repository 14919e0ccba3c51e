//! The flags that shape text files, and the escapes that their values are written in.

use std::convert::Infallible;
use std::str::FromStr;

use anyhow::Result;

use crate::base::log::Log;
use crate::base::words;
use crate::format::text::Dialect;

#[derive(Clone, clap::Args)]
pub struct Text {
    #[command(flatten)]
    written: Marks,
    #[command(flatten)]
    read: InputMarks,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "The layout of text files")]
struct Marks {
    /// Sets the character between two fields. The default is a comma. For a tab, type '\t'.
    #[arg(long, value_name = "CHAR")]
    fields_terminated_by: Option<Character>,
    /// Sets the character at the end of each row. The default is a newline.
    #[arg(long, value_name = "CHAR")]
    lines_terminated_by: Option<Character>,
    /// Puts this character before and after every value, so that a value can contain a comma.
    #[arg(long, value_name = "CHAR")]
    enclosed_by: Option<Character>,
    /// Puts this character before and after only those values that contain a delimiter.
    #[arg(long, value_name = "CHAR")]
    optionally_enclosed_by: Option<Character>,
    /// Puts this character before each special character inside a value, to show that it is
    /// ordinary text.
    #[arg(long, value_name = "CHAR")]
    escaped_by: Option<Character>,
    /// Uses MySQL's layout: commas, newlines, single quotes where they are needed, and backslashes
    /// to escape.
    #[arg(long)]
    mysql_delimiters: bool,
    /// Gives the text that stands for NULL in a text column. The default is the word null. Hive
    /// expects '\\N'.
    #[arg(long, value_name = "TEXT", value_parser = null_marker)]
    null_string: Option<String>,
    /// Gives the text that stands for NULL in every other column. The default is the word null.
    #[arg(long, value_name = "TEXT", value_parser = null_marker)]
    null_non_string: Option<String>,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "The layout of text files that an export or a merge reads")]
struct InputMarks {
    /// Gives the character between two fields in the files that are read.
    #[arg(long, value_name = "CHAR")]
    input_fields_terminated_by: Option<Character>,
    /// Gives the character at the end of each row in the files that are read.
    #[arg(long, value_name = "CHAR")]
    input_lines_terminated_by: Option<Character>,
    /// Gives the character that stands before and after every value in the files that are read.
    #[arg(long, value_name = "CHAR")]
    input_enclosed_by: Option<Character>,
    /// Gives the character that stands before and after some values in the files that are read.
    #[arg(long, value_name = "CHAR")]
    input_optionally_enclosed_by: Option<Character>,
    /// Gives the escape character in the files that are read.
    #[arg(long, value_name = "CHAR")]
    input_escaped_by: Option<Character>,
    /// Gives the text that is read as NULL in a text column.
    #[arg(long, value_name = "TEXT", value_parser = null_marker)]
    input_null_string: Option<String>,
    /// Gives the text that is read as NULL in every other column.
    #[arg(long, value_name = "TEXT", value_parser = null_marker)]
    input_null_non_string: Option<String>,
}

impl Text {
    /// The dialect to write: `base`, changed by the flags.
    pub fn for_writing(&self, base: Dialect, log: &Log) -> Result<Dialect> {
        checked(self.written.apply(base, log))
    }

    /// The dialect to read. Each `--input-` flag falls back on its plain form.
    pub fn for_reading(&self, base: Dialect, log: &Log) -> Result<Dialect> {
        let fallback = self.written.apply(base, log);
        checked(Marks::from(self.read.clone()).apply(fallback, log))
    }

    pub fn sets_null_string(&self) -> bool {
        self.written.null_string.is_some()
    }

    pub fn sets_null_non_string(&self) -> bool {
        self.written.null_non_string.is_some()
    }
}

impl From<InputMarks> for Marks {
    fn from(input: InputMarks) -> Self {
        Self {
            fields_terminated_by: input.input_fields_terminated_by,
            lines_terminated_by: input.input_lines_terminated_by,
            enclosed_by: input.input_enclosed_by,
            optionally_enclosed_by: input.input_optionally_enclosed_by,
            escaped_by: input.input_escaped_by,
            mysql_delimiters: false,
            null_string: input.input_null_string,
            null_non_string: input.input_null_non_string,
        }
    }
}

impl Marks {
    fn apply(&self, mut dialect: Dialect, log: &Log) -> Dialect {
        if self.mysql_delimiters {
            dialect = Dialect {
                field: b',',
                line: b'\n',
                enclose: Some(b'\''),
                escape: Some(b'\\'),
                ..dialect
            };
        }
        let byte = |flag: &Option<Character>| flag.as_ref().map(|character| character.byte(log));
        // As a quote or an escape, \0 means none.
        let unless_zero = |byte: u8| (byte != 0).then_some(byte);
        dialect.field = byte(&self.fields_terminated_by).unwrap_or(dialect.field);
        dialect.line = byte(&self.lines_terminated_by).unwrap_or(dialect.line);
        if let Some(quote) = byte(&self.enclosed_by).or(byte(&self.optionally_enclosed_by)) {
            dialect.enclose = unless_zero(quote);
            dialect.always_enclose = self.enclosed_by.is_some();
        }
        dialect.escape = byte(&self.escaped_by)
            .or(dialect.escape)
            .and_then(unless_zero);
        dialect.null_string = self.null_string.clone().unwrap_or(dialect.null_string);
        dialect.null_other = self.null_non_string.clone().unwrap_or(dialect.null_other);
        dialect
    }
}

fn checked(dialect: Dialect) -> Result<Dialect> {
    let is_delimiter = |byte: Option<u8>| byte == Some(dialect.field) || byte == Some(dialect.line);
    require!(
        dialect.field != dialect.line
            && !is_delimiter(dialect.enclose)
            && !is_delimiter(dialect.escape),
        Usage,
        "one character cannot both end a field and end a line, enclose or escape. Choose \
         different ones"
    );
    Ok(dialect)
}

/// One ASCII character, typed as itself or as an escape.
#[derive(Clone)]
struct Character {
    byte: u8,
    typed: String,
}

impl Character {
    /// As in Sqoop, any characters after the first are dropped with a warning.
    fn byte(&self, log: &Log) -> u8 {
        if self.typed.len() > 1 && !self.typed.starts_with('\\') {
            let typed = words::excerpt(&self.typed);
            log.warn(format_args!(
                "a delimiter is one character, so {typed} means {}",
                char::from(self.byte)
            ));
        }
        self.byte
    }
}

impl FromStr for Character {
    type Err = &'static str;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        let code = match typed.strip_prefix('\\') {
            None => typed.chars().next().map(u32::from),
            Some("") => Some(b'\\'.into()),
            Some(hex) if hex.starts_with("0x") || hex.starts_with("0X") => {
                u32::from_str_radix(&hex[2..], 16).ok()
            }
            Some(octal) if octal.starts_with('0') => u32::from_str_radix(octal, 8).ok(),
            Some(letter) => letter.parse().ok().and_then(escaped).map(u32::from),
        };
        match code {
            Some(ascii @ 0..128) => Ok(Self {
                byte: ascii as u8,
                typed: typed.to_string(),
            }),
            Some(_) => Err(r"that is not an ASCII character. Choose one such as '|' or '\001'"),
            None => Err(
                "that is not one character. Write it as itself, as \\t or \\n, in octal (\\001) \
                 or in hex (\\0x7c)",
            ),
        }
    }
}

/// What a letter means after a backslash, in Java.
fn escaped(letter: char) -> Option<char> {
    match letter {
        'b' => Some('\x08'),
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        '"' | '\'' | '\\' => Some(letter),
        _ => None,
    }
}

/// Sqoop pastes the marker into Java source, so `\\N` means `\N`. Java rejects a bare `\N`; we take
/// it as meant.
fn null_marker(typed: &str) -> Result<String, Infallible> {
    let mut marker = String::new();
    let mut chars = typed.chars().peekable();
    while let Some(c) = chars.next() {
        match chars.peek().copied().and_then(escaped) {
            Some(meaning) if c == '\\' => {
                marker.push(meaning);
                chars.next();
            }
            _ => marker.push(c),
        }
    }
    Ok(marker)
}
