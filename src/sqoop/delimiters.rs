//! The flags that shape text files, and the escapes that their values are written in.

use anyhow::{Context, Result, bail, ensure};

use super::args::Args;
use crate::format::text::Dialect;
use crate::base::log::Log;
use crate::base::words;

/// The dialect to write: `base`, changed by the flags.
pub fn output(args: &Args, base: Dialect, log: &Log) -> Result<Dialect> {
    apply(args, base, &[""], log)
}

/// The dialect to read. Each `--input-` flag falls back on its plain form.
pub fn input(args: &Args, base: Dialect, log: &Log) -> Result<Dialect> {
    apply(args, base, &["", "input-"], log)
}

fn apply(args: &Args, mut dialect: Dialect, prefixes: &[&str], log: &Log) -> Result<Dialect> {
    if args.has("mysql-delimiters") {
        dialect = Dialect { field: b',', line: b'\n', enclose: Some(b'\''), escape: Some(b'\\'), ..dialect };
    }
    for prefix in prefixes {
        let get = |name: &str| args.get(&format!("{prefix}{name}"));
        let byte = |name: &str| {
            get(name)
                .map(|typed| character(typed, log).with_context(|| format!("--{prefix}{name}")))
                .transpose()
        };
        dialect.field = byte("fields-terminated-by")?.unwrap_or(dialect.field);
        dialect.line = byte("lines-terminated-by")?.unwrap_or(dialect.line);
        // For these, \0 means none.
        for (name, is_always) in [("optionally-enclosed-by", false), ("enclosed-by", true)] {
            if let Some(quote) = byte(name)? {
                (dialect.enclose, dialect.always_enclose) =
                    (Some(quote).filter(|quote| *quote != 0), is_always);
            }
        }
        dialect.escape = byte("escaped-by")?.or(dialect.escape).filter(|escape| *escape != 0);
        dialect.null_string = get("null-string").map_or(dialect.null_string, null_marker);
        dialect.null_other = get("null-non-string").map_or(dialect.null_other, null_marker);
    }
    let is_delimiter = |byte: Option<u8>| byte == Some(dialect.field) || byte == Some(dialect.line);
    ensure!(
        dialect.field != dialect.line && !is_delimiter(dialect.enclose) && !is_delimiter(dialect.escape),
        "one character cannot both end a field and end a line, enclose or escape. Choose different ones"
    );
    Ok(dialect)
}

fn character(typed: &str, log: &Log) -> Result<u8> {
    let code = match typed.strip_prefix('\\') {
        None => {
            let first = typed.chars().next().context("it is empty")?;
            if typed.chars().count() > 1 {
                log.warn(format_args!(
                    "a delimiter is one character, so {} means {first}",
                    words::excerpt(typed)
                ));
            }
            Some(first.into())
        }
        Some("") => Some(b'\\'.into()),
        Some(hex) if hex.starts_with("0x") || hex.starts_with("0X") => {
            u32::from_str_radix(&hex[2..], 16).ok()
        }
        Some(octal) if octal.starts_with('0') => u32::from_str_radix(octal, 8).ok(),
        Some(letter) => letter.parse().ok().and_then(escaped).map(u32::from),
    };
    match code {
        Some(ascii @ 0..128) => Ok(ascii as u8),
        Some(_) => {
            bail!("{} is not an ASCII character. Choose one such as '|' or '\\001'", words::excerpt(typed))
        }
        None => bail!(
            "'{typed}' is not one character. Write it as itself, as \\t or \\n, in octal (\\001) or in hex (\\0x7c)"
        ),
    }
}

fn escaped(letter: char) -> Option<char> {
    "bnrt\"'\\"
        .chars()
        .zip("\x08\n\r\t\"'\\".chars())
        .find(|(name, _)| *name == letter)
        .map(|(_, meaning)| meaning)
}

/// Sqoop pastes the marker into Java source, so `\\N` means `\N`. Java rejects a bare `\N`; we take it as meant.
pub fn null_marker(typed: &str) -> String {
    let (mut marker, mut chars) = (String::new(), typed.chars().peekable());
    while let Some(c) = chars.next() {
        let meaning =
            if c == '\\' { chars.next_if(|next| escaped(*next).is_some()).and_then(escaped) } else { None };
        marker.push(meaning.unwrap_or(c));
    }
    marker
}
