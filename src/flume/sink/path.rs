//! The escapes in `hdfs.path` and `hdfs.filePrefix`: `%Y` and its kin for the event's time,
//! `%{name}` for a header.

use std::fmt::Write;

use chrono::{DateTime, FixedOffset, Timelike, Utc};

use crate::base::clock::Clock;
use crate::flume::event::Event;
use crate::flume::interceptor::host;

#[derive(Clone)]
enum Piece {
    Text(String),
    Header(String),
    /// In chrono's notation.
    Time(String),
    /// `%t`, which is never rounded.
    Millis,
}

/// What a letter after `%` stands for. Most mean the same to Flume and to chrono.
fn time_piece(letter: char) -> Option<Piece> {
    let format = match letter {
        't' => return Some(Piece::Millis),
        'c' => "%a %b %-d %H:%M:%S %Y".into(),
        'D' => "%m/%d/%y".into(),
        'e' => "%-d".into(),
        'k' => "%-H".into(),
        'l' => "%-I".into(),
        'n' => "%-m".into(),
        _ if "aAbBdHIjmMpsSyYz".contains(letter) => format!("%{letter}"),
        _ => return None,
    };
    Some(Piece::Time(format))
}

#[derive(Clone, Copy)]
pub enum Zone {
    Agent,
    Named(chrono_tz::Tz),
    Fixed(FixedOffset),
}

impl Zone {
    /// Java's names: `Asia/Kolkata`, `IST`, `GMT+05:30`.
    pub fn parse(name: &str) -> Option<Self> {
        if let Some(offset) = name.strip_prefix("GMT").and_then(java_offset) {
            return Some(Self::Fixed(offset));
        }
        let name = if name == "IST" { "Asia/Kolkata" } else { name };
        name.parse().ok().map(Self::Named)
    }
}

/// Reads `+05:30`, `+0530` or `+5`.
fn java_offset(offset: &str) -> Option<FixedOffset> {
    let (sign, digits) = offset
        .split_at_checked(1)
        .filter(|(sign, _)| ["+", "-"].contains(sign))?;
    let (hours, minutes) = match digits.split_once(':') {
        Some(parts) => parts,
        None if digits.len() > 2 => digits.split_at_checked(digits.len() - 2)?,
        None => (digits, "0"),
    };
    let hours: u8 = hours.parse().ok()?;
    let minutes: u8 = minutes.parse().ok()?;
    format!("{sign}{hours:02}:{minutes:02}").parse().ok()
}

#[derive(Clone, Copy)]
pub struct Timing {
    pub zone: Zone,
    pub uses_agent_clock: bool,
    /// The step in seconds, and the minute, hour or day within which it counts.
    pub rounding: Option<(u32, u32)>,
}

#[derive(Clone)]
pub struct Template(Vec<Piece>);

impl Template {
    pub fn literal(text: &str) -> Self {
        Self(vec![Piece::Text(text.to_string())])
    }

    /// Also gives the escapes that mean nothing, which Flume drops.
    pub fn parse(mut rest: &str, clock: &Clock) -> (Self, Vec<char>) {
        let mut pieces = Vec::new();
        let mut unknown = Vec::new();
        while let Some((text, after)) = rest.split_once('%') {
            pieces.push(Piece::Text(text.to_string()));
            let between = |open: char, close: char| after.strip_prefix(open)?.split_once(close);
            if let Some((header, after)) = between('{', '}') {
                pieces.push(Piece::Header(header.to_string()));
                rest = after;
            } else if let Some((name, after)) = between('[', ']') {
                pieces.push(Piece::Text(host(name.eq_ignore_ascii_case("ip"), clock)));
                rest = after;
            } else if let Some(letter) = after.chars().next().filter(char::is_ascii_alphanumeric) {
                match time_piece(letter) {
                    Some(piece) => pieces.push(piece),
                    None => unknown.push(letter),
                }
                rest = &after[1..];
            } else {
                pieces.push(Piece::Text("%".into()));
                rest = after.strip_prefix('%').unwrap_or(after);
            }
        }
        pieces.push(Piece::Text(rest.to_string()));
        (Self(pieces), unknown)
    }

    pub fn needs_time(&self) -> bool {
        self.0
            .iter()
            .any(|piece| matches!(piece, Piece::Time(_) | Piece::Millis))
    }

    pub fn is_constant(&self) -> bool {
        self.0.iter().all(|piece| matches!(piece, Piece::Text(_)))
    }

    /// Appends the path for an event, or says why it has none.
    pub fn expand(
        &self,
        event: &Event,
        timing: &Timing,
        clock: &Clock,
        out: &mut String,
    ) -> Result<(), &'static str> {
        let time = self.needs_time().then(|| {
            let millis = if timing.uses_agent_clock {
                Some(clock.now_ms())
            } else {
                event
                    .header("timestamp")
                    .and_then(|text| text.trim().parse().ok())
            };
            let instant = millis
                .and_then(DateTime::<Utc>::from_timestamp_millis)
                .filter(|instant| instant.timestamp().abs() < 1 << 38);
            instant
                .map(|instant| (instant.timestamp_millis(), rounded(instant, timing, clock)))
                .ok_or("Expected timestamp in the Flume event headers, but it was null")
        });
        let time = time.transpose()?;
        for piece in &self.0 {
            match (piece, &time) {
                (Piece::Text(text), _) => out.push_str(text),
                (Piece::Header(name), _) => out.push_str(event.header(name).unwrap_or_default()),
                (Piece::Millis, Some((millis, _))) => _ = write!(out, "{millis}"),
                (Piece::Time(format), Some((_, time))) => {
                    _ = write!(out, "{}", time.format(format))
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn rounded(instant: DateTime<Utc>, timing: &Timing, clock: &Clock) -> DateTime<FixedOffset> {
    let local = match timing.zone {
        Zone::Agent => clock.local(instant),
        Zone::Named(zone) => instant.with_timezone(&zone).fixed_offset(),
        Zone::Fixed(offset) => instant.with_timezone(&offset),
    };
    local
        - chrono::Duration::seconds(
            timing
                .rounding
                .map_or(0, |(step, within)| {
                    local.num_seconds_from_midnight() % within % step
                })
                .into(),
        )
}

/// Whether a path made from headers names a file below the sink's folder, on any system.
pub fn stays_inside(relative: &str) -> bool {
    let is_name = |part: &str| {
        part.len() <= 200
            && part != ".."
            && !part.contains(|c: char| c.is_control() || c == '\\' || (cfg!(windows) && c == ':'))
    };
    relative.len() <= 2000 && relative.split('/').all(is_name)
}
