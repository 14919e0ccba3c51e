//! Fresh questions from a seed. The engine's own rules give each answer, and the working is shown.
//!
//! Each one's proof is a command whose output holds the answer, which is how the tests check them.

use anyhow::Result;
use fastrand::Rng;

use super::question::Question;
use crate::base::course::Course;
use crate::base::words::{self, grouped, join};
use crate::flume::{Amount, Roll};
use crate::format::avro::obstacles;
use crate::format::parquet::specimen_column_bytes;
use crate::hdfs::cluster::NAMENODE_BYTES;
use crate::lab::{avro, splits};
use crate::sqoop::split::integers;
use crate::value::names;

pub struct Generator {
    id: &'static str,
    pub lab: u8,
    make: fn(&Course, &mut Rng) -> Result<Question>,
}

const fn generator(
    id: &'static str,
    lab: u8,
    make: fn(&Course, &mut Rng) -> Result<Question>,
) -> Generator {
    Generator { id, lab, make }
}

pub const GENERATORS: [Generator; 12] = [
    generator("split-start", 2, split_start),
    generator("split-rows", 2, split_rows),
    generator("skew", 2, skew),
    generator("append-rows", 4, append_rows),
    generator("lob-values", 5, lob_values),
    generator("export-statements", 6, export_statements),
    generator("refused", 8, refused),
    generator("roll-files", 10, roll_files),
    generator("namenode", 10, namenode),
    generator("schema-change", 11, schema_change),
    generator("projection", 12, projection),
    generator("fan-out", 15, fan_out),
];

impl Generator {
    pub fn question(&self, course: &Course, seed: u64) -> Result<Question> {
        Ok(Question {
            id: format!("generated.{}", self.id),
            lab: self.lab,
            marks: 2,
            ..(self.make)(course, &mut Rng::with_seed(seed))?
        })
    }
}

fn numeric(ask: String, answer: impl ToString, explain: String, proof: String) -> Result<Question> {
    Ok(Question {
        ask,
        number: Some(answer.to_string()),
        explain,
        proof: Some(proof),
        ..Question::default()
    })
}

fn sample_import(flags: String) -> String {
    format!(
        "sqoop import --connect jdbc:sqlite::sample: {flags} --target-dir viva --delete-target-dir"
    )
}

/// A range of `test_table`'s keys, a number of mappers, the cuts, the working, and the import.
fn key_range(random: &mut Rng) -> Result<(String, Vec<i64>, String, String)> {
    let min = 1000 + 10 * random.i64(0..40);
    let mappers = random.i64(3..=6);
    let max = min + random.i64(20..300);
    let cuts = integers(min, max, mappers as usize, None)?;
    let setting = format!(
        "A table has every key from {min} to {max}, and Sqoop imports it with {mappers} mappers."
    );
    let step = (max - min) / mappers;
    let spare = (max - min) % mappers;
    let working = format!(
        "The step is ({max} - {min}) / {mappers} = {step}, with {spare} left over, which widens \
         that many first ranges by one. The cuts are {}.",
        join(&cuts, ", ")
    );
    Ok((
        setting,
        cuts,
        working,
        sample_import(format!(
            "--table test_table --where 'id BETWEEN {min} AND {max}' -m {mappers}"
        )),
    ))
}

fn split_start(_: &Course, random: &mut Rng) -> Result<Question> {
    let (setting, cuts, working, proof) = key_range(random)?;
    numeric(
        format!("{setting} At which key does the last mapper start?"),
        cuts[cuts.len() - 2],
        working,
        proof,
    )
}

fn split_rows(_: &Course, random: &mut Rng) -> Result<Question> {
    let (setting, cuts, working, proof) = key_range(random)?;
    let rows = cuts
        .windows(2)
        .enumerate()
        .map(|(index, range)| range[1] - range[0] + i64::from(index == cuts.len() - 2));
    numeric(
        format!("{setting} How many rows does each mapper get, in order?"),
        join(rows, "/"),
        working + " Only the last range includes its upper end.",
        proof,
    )
}

fn skew(_: &Course, random: &mut Rng) -> Result<Question> {
    let dense = random.i64(20..80);
    let far = random.i64(5..20);
    let mappers = random.usize(2..=5);
    let ids: Vec<i64> = (1001..=1000 + dense).chain(2001 - far..=2000).collect();
    let cuts = integers(1001, 2000, mappers, None)?;
    let in_range = |index: usize| {
        ids.iter()
            .filter(|id| **id >= cuts[index] && (index == mappers - 1 || **id < cuts[index + 1]))
            .count() as u64
    };
    let rows: Vec<_> = (0..mappers).map(in_range).collect();
    let ranges = format!("1001 to {} and {} to 2000", 1000 + dense, 2001 - far);
    let idle = splits::idle_percent(&rows, mappers);
    numeric(
        format!(
            "A table has only the keys {ranges}, and {mappers} mappers import it. For what \
             percentage of the job are the mappers idle, to one decimal place?"
        ),
        format!("{idle:.2}"),
        format!(
            "The cuts are {}, so the mappers get {} rows. Idle is 1 - {} / ({mappers} × {dense}).",
            join(&cuts, ", "),
            join(&rows, "/"),
            dense + far
        ),
        sample_import(format!(
            "--table test_table --where 'id BETWEEN 1001 AND {} OR id > {}' -m {mappers}",
            1000 + dense,
            2000 - far
        )),
    )
}

fn append_rows(_: &Course, random: &mut Rng) -> Result<Question> {
    let last = random.u32(1700..2000);
    let updated = random.u32(2..30);
    numeric(
        format!(
            "An append job's last value is {last}. The table now has every key up to 2000, and \
             {updated} older rows were updated. How many rows does the next run import?"
        ),
        2000 - last,
        format!(
            "It takes the keys above {last}, up to the maximum: 2000 - {last}. An update does \
             not raise a key, so it is not seen."
        ),
        format!(
            "sqoop import --connect jdbc:sqlite::sample: --table test_table -m 1 --incremental \
             append --check-column id --last-value {last} --target-dir viva-append"
        ),
    )
}

fn lob_values(_: &Course, random: &mut Rng) -> Result<Question> {
    const LENGTHS: [u32; 4] = [16, 1024, 1025, 50_000];
    let limit = LENGTHS[random.u8(..4) as usize] + random.u32(0..3) - 1;
    let longer = LENGTHS.iter().filter(|length| **length > limit).count();
    numeric(
        format!(
            "Four rows each have a BLOB and a CLOB, of lengths {}. With `--inline-lob-limit \
             {limit}`, how many values go to LobFiles?",
            join(LENGTHS, ", ")
        ),
        2 * longer,
        format!(
            "Only a value strictly longer than the limit leaves its row: {longer} of the \
             lengths, in two columns."
        ),
        format!("lab 5 --inline-lob-limit {limit}"),
    )
}

fn export_statements(_: &Course, random: &mut Rng) -> Result<Question> {
    let batch = random.u32(2..=60);
    numeric(
        format!(
            "An export sends 90 rows over one connection, {batch} to a statement. How many \
             statements is that?"
        ),
        90u32.div_ceil(batch),
        format!("90 / {batch}, rounded up, since the last statement may be short."),
        format!("lab 6 --batch {batch}"),
    )
}

fn refused(_: &Course, random: &mut Rng) -> Result<Question> {
    let batch = random.u32(1..=3);
    let events = random.u32(10..=16);
    let capacity = batch + random.u32(1..=3);
    let every = batch + random.u32(1..=3);
    let mut depth = 0;
    let mut lost = 0;
    let mut depths = Vec::new();
    for tick in 0..events {
        *(if depth < capacity {
            &mut depth
        } else {
            &mut lost
        }) += 1;
        depths.push(depth);
        depth -= if tick % every == 0 {
            batch.min(depth)
        } else {
            0
        };
    }
    numeric(
        format!(
            "A channel holds {capacity} events. On each of {events} ticks, from 0, one event is \
             offered; then, on every tick divisible by {every}, the sink takes up to {batch}. How \
             many are refused?"
        ),
        lost,
        format!(
            "After each offer the channel holds {}. An offer is refused when it was full already.",
            join(depths, ", ")
        ),
        format!("lab 8 --capacity {capacity} --batch {batch} --every {every} --events {events}"),
    )
}

/// The unit's log under random count and size rules: the setting, the files, the working and the
/// lab.
fn rolled(course: &Course, random: &mut Rng) -> Result<(String, usize, String, String)> {
    let lengths: Vec<_> = course
        .text("data/access.log")?
        .lines()
        .map(|line| line.len() as u64)
        .collect();
    let count = random.u64(3..=16);
    let average = lengths.iter().sum::<u64>() / lengths.len().max(1) as u64;
    // Halfway between two multiples of a line, so that the average is enough to work it out by.
    let size = if random.bool() {
        0
    } else {
        average * random.u64(2..=5) + average / 2
    };
    let most = Amount {
        events: count,
        body_bytes: size,
    };
    let mut files = Vec::new();
    let mut open = Amount::default();
    for length in &lengths {
        if Roll::due(open, most).is_some() {
            files.push(std::mem::take(&mut open));
        }
        open.add_event(*length as usize);
    }
    files.push(open);
    let setting = format!(
        "{} events of about {average} bytes reach an HDFS sink at once, with rollCount {count} \
         and rollSize {size}.",
        lengths.len()
    );
    let working = format!(
        "A file closes at whichever rule it meets first, and 0 is off. The files hold {} events.",
        join(files.iter().map(|file| file.events), ", ")
    );
    Ok((
        setting,
        files.len(),
        working,
        format!("lab 10 --roll-count {count} --roll-size {size}"),
    ))
}

fn roll_files(course: &Course, random: &mut Rng) -> Result<Question> {
    let (setting, files, working, proof) = rolled(course, random)?;
    numeric(
        format!("{setting} How many files land?"),
        files,
        working,
        proof,
    )
}

fn namenode(course: &Course, random: &mut Rng) -> Result<Question> {
    let (setting, files, working, proof) = rolled(course, random)?;
    let ask = format!(
        "{setting} At {NAMENODE_BYTES} bytes a file, how much NameNode memory do they take?"
    );
    numeric(
        ask,
        grouped(files as u64 * NAMENODE_BYTES),
        format!("{working} That is {files} × {NAMENODE_BYTES}."),
        proof,
    )
}

fn schema_change(course: &Course, random: &mut Rng) -> Result<Question> {
    let changes = avro::changes();
    let is_backward = random.bool();
    let change = &changes[random.u8(..changes.len() as u8) as usize];
    let old = avro::sale_schema(course)?;
    let new = change.apply(&old)?;
    let found = if is_backward {
        obstacles(&old, &new)
    } else {
        obstacles(&new, &old)
    }?;
    let (reader, data) = if is_backward {
        ("new", "old")
    } else {
        ("old", "new")
    };
    let [right, wrong] = if found.is_empty() {
        ["Yes", "No"]
    } else {
        ["No", "Yes"]
    }
    .map(String::from);
    Ok(Question {
        ask: format!(
            "In the Sale schema qty is a long, and no field has a default. The change is: {}. \
             Can the {reader} schema read data written with the {data}?",
            change.name
        ),
        right: Some(right),
        wrong: vec![wrong],
        explain: if found.is_empty() {
            "Every field that the reader wants is there, has a default or an alias, or widens."
                .into()
        } else {
            format!("For the reader, {}.", words::join(found, "; "))
        },
        ..Question::default()
    })
}

fn projection(course: &Course, random: &mut Rng) -> Result<Question> {
    let sales = crate::db::sample::sales(course)?;
    let bytes = specimen_column_bytes(course.bytes("data/sales-9.parquet")?.into_owned())?;
    let mut columns: Vec<_> = names(sales.schema_ref()).into_iter().zip(bytes).collect();
    let listed = join(
        columns
            .iter()
            .map(|(name, bytes)| format!("{name} {bytes}")),
        ", ",
    );
    super::question::shuffle(&mut columns, random);
    columns.truncate(random.u8(2..=3).into());
    let chosen = join(columns[1..].iter().map(|(name, _)| name), ", ");
    let filter = columns[0].0;
    numeric(
        format!(
            "A Parquet file's columns take these bytes: {listed}. How many column bytes does \
             `SELECT {chosen} ... ORDER BY {filter}` read?"
        ),
        columns.iter().map(|(_, bytes)| bytes).sum::<u64>(),
        format!(
            "A column is read if the query names it anywhere, not only in SELECT: {}. The footer \
             comes on top.",
            join(columns.iter().map(|(_, bytes)| bytes), " + ")
        ),
        format!(
            "lab 12 --columns {}",
            join(columns.iter().map(|(name, _)| name), ",")
        ),
    )
}

fn fan_out(_: &Course, random: &mut Rng) -> Result<Question> {
    let hosts: Vec<_> = ["A", "B", "C"]
        .into_iter()
        .map(|host| (host, random.u32(1..=4), random.u32(2..=9)))
        .collect();
    let side = |count: fn(&(&str, u32, u32)) -> u32| {
        join(
            hosts
                .iter()
                .enumerate()
                .flat_map(|(key, host)| vec![format!("({key})"); count(host) as usize]),
            ",",
        )
    };
    numeric(
        format!(
            "Orders and events are joined on host. {}. How many rows does the join give?",
            join(
                hosts.iter().map(|(host, orders, events)| format!(
                    "Host {host}: orders {orders}, events {events}"
                )),
                ". "
            )
        ),
        hosts
            .iter()
            .map(|(_, orders, events)| orders * events)
            .sum::<u32>(),
        format!(
            "Each order meets each event of its host: {}.",
            join(
                hosts
                    .iter()
                    .map(|(_, orders, events)| format!("{orders} × {events}")),
                " + "
            )
        ),
        format!(
            "sql 'SELECT COUNT(*) FROM (VALUES {}) JOIN (VALUES {}) USING (column1)'",
            side(|host| host.1),
            side(|host| host.2)
        ),
    )
}
