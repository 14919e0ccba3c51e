//! The escapes in `hdfs.path` and `hdfs.filePrefix`: `%Y` and its kin for the event's time, `%{name}` for a header.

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
    Time(&'static str),
    /// `%t`, which is never rounded.
    Millis,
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
        let offset =
            name.strip_prefix("GMT").filter(|offset| offset.starts_with(['+', '-'])).and_then(|offset| {
                let (hours, minutes) = offset[1..].split_once(':').unwrap_or_else(|| {
                    offset[1..]
                        .split_at_checked(offset.len().saturating_sub(3))
                        .filter(|_| offset.len() > 3)
                        .unwrap_or((&offset[1..], "0"))
                });
                format!("{}{:02}:{:02}", &offset[..1], hours.parse::<u8>().ok()?, minutes.parse::<u8>().ok()?)
                    .parse()
                    .ok()
            });
        offset
            .map(Self::Fixed)
            .or(if name == "IST" { "Asia/Kolkata" } else { name }.parse().ok().map(Self::Named))
    }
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
        const LETTERS: &str = "a%a A%A b%b B%B c%a_%b_%-d_%H:%M:%S_%Y d%d e%-d D%m/%d/%y H%H I%I j%j k%-H l%-I m%m M%M n%-m p%p s%s S%S y%y Y%Y z%z";
        let (mut pieces, mut unknown) = (Vec::new(), Vec::new());
        while let Some((text, after)) = rest.split_once('%') {
            pieces.push(Piece::Text(text.to_string()));
            let named = |open: char, close: char| after.strip_prefix(open)?.split_once(close);
            let letter =
                after.chars().next().filter(|letter| letter.is_ascii_alphanumeric() || *letter == '%');
            rest = &after[letter.map_or(0, char::len_utf8)..];
            pieces.push(match (named('{', '}'), named('[', ']'), letter) {
                (Some((header, after)), ..) => {
                    rest = after;
                    Piece::Header(header.to_string())
                }
                (_, Some((name, after)), _) => {
                    rest = after;
                    Piece::Text(host(name.eq_ignore_ascii_case("ip"), clock))
                }
                (.., Some('%') | None) => Piece::Text("%".into()),
                (.., Some('t')) => Piece::Millis,
                (.., Some(letter)) => LETTERS
                    .split(' ')
                    .find_map(|entry| entry.strip_prefix(letter))
                    .map(Piece::Time)
                    .unwrap_or_else(|| {
                        unknown.push(letter);
                        Piece::Text(String::new())
                    }),
            });
        }
        pieces.push(Piece::Text(rest.to_string()));
        (Self(pieces), unknown)
    }

    pub fn needs_time(&self) -> bool {
        self.0.iter().any(|piece| matches!(piece, Piece::Time(_) | Piece::Millis))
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
                event.header("timestamp").and_then(|text| text.trim().parse().ok())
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
                (Piece::Time(format), Some((_, time))) if format.contains('_') => {
                    _ = write!(out, "{}", time.format(&format.replace('_', " ")))
                }
                (Piece::Time(format), Some((_, time))) => _ = write!(out, "{}", time.format(format)),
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
                .map_or(0, |(step, within)| local.num_seconds_from_midnight() % within % step)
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
