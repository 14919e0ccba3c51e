//! Sqoop's tools and flags: one table that parsing, diagnosis and help all read.

use std::io::Write;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::base::words;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tool {
    Import,
    ImportAllTables,
    Export,
    Job,
    Merge,
    Eval,
    ListTables,
    ListDatabases,
    CreateHiveTable,
    Help,
    Version,
}

use Tool::*;

const TOOLS: [(Tool, &str, &str); 11] = [
    (Import, "import", "Copy a table or a query into files"),
    (ImportAllTables, "import-all-tables", "Copy every table of a database into files"),
    (Export, "export", "Load files into a table"),
    (Job, "job", "Save a command, which then remembers its last value"),
    (Merge, "merge", "Lay newer rows over older ones, by key"),
    (Eval, "eval", "Run one SQL statement"),
    (ListTables, "list-tables", "Name the tables of a database"),
    (ListDatabases, "list-databases", "Name the databases of a server"),
    (CreateHiveTable, "create-hive-table", "Make an empty warehouse table like a database's"),
    (Help, "help", "Show this list, or the flags of one tool"),
    (Version, "version", "Show the version"),
];

impl Tool {
    pub fn named(name: &str) -> Result<Self> {
        match TOOLS.iter().find(|(_, known, _)| *known == name) {
            Some((tool, ..)) => Ok(*tool),
            None if ["codegen", "metastore", "import-mainframe"].contains(&name) => {
                bail!(
                    "sqoop {name} is not supported: ingestlab generates no Java and runs no server. Imports, merges and saved jobs need neither"
                )
            }
            None => bail!(
                "No such sqoop tool: {name}.{} See 'ingestlab sqoop help'",
                words::did_you_mean(name, TOOLS.map(|(_, name, _)| name))
            ),
        }
    }

    pub fn name(self) -> &'static str {
        TOOLS.iter().find(|(tool, ..)| *tool == self).map_or("", |(_, name, _)| name)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Used,
    /// It steers Java or Hadoop, so it is accepted with a note.
    Inert,
    /// It belongs to this other system, so it is refused.
    Foreign(&'static str),
}

pub struct Group {
    title: &'static str,
    tools: &'static [Tool],
    role: Role,
    /// Separated by commas. A word after a name stands for its value.
    flags: &'static str,
}

const CONNECTING: &[Tool] =
    &[Import, ImportAllTables, Export, Eval, ListTables, ListDatabases, CreateHiveTable];
const IMPORTING: &[Tool] = &[Import, ImportAllTables];
const WITH_FILES: &[Tool] = &[Import, ImportAllTables, Export, CreateHiveTable, Merge];
const ALL: &[Tool] = &[
    Import,
    ImportAllTables,
    Export,
    Eval,
    ListTables,
    ListDatabases,
    CreateHiveTable,
    Merge,
    Job,
    Help,
    Version,
];

const fn used(title: &'static str, tools: &'static [Tool], flags: &'static str) -> Group {
    Group { title, tools, role: Role::Used, flags }
}

const fn foreign(system: &'static str, flags: &'static str) -> Group {
    Group { title: "", tools: ALL, role: Role::Foreign(system), flags }
}

const GROUPS: &[Group] = &[
    used("Connection", CONNECTING, "connect JDBC-URL, username NAME, password TEXT, P, password-file FILE"),
    used(
        "Rows",
        &[Import],
        "table NAME, query SQL, columns A+B, where SQL, split-by COLUMN, split-limit ROWS, boundary-query SQL, split-method sqoop|equal-width|quantile",
    ),
    used("Rows", &[ImportAllTables], "exclude-tables A+B"),
    used("Target", &[Import], "target-dir DIR, append"),
    used(
        "Files",
        IMPORTING,
        "num-mappers N, autoreset-to-one-mapper, warehouse-dir DIR, delete-target-dir, as-textfile, as-avrodatafile, as-parquetfile, as-sequencefile, compress, compression-codec NAME, direct, inline-lob-limit BYTES, map-column-java COLUMN=TYPE, validate, faithful",
    ),
    used(
        "Increments",
        &[Import],
        "incremental append|lastmodified, check-column COLUMN, last-value VALUE, merge-key COLUMN",
    ),
    used(
        "Hive",
        &[Import, ImportAllTables, CreateHiveTable],
        "hive-import, hive-table NAME, hive-database NAME, hive-overwrite, create-hive-table, external-table-dir DIR, hive-partition-key NAME, hive-partition-value VALUE, map-column-hive COLUMN=TYPE, hive-drop-import-delims, hive-delims-replacement TEXT",
    ),
    used("Table", &[CreateHiveTable], "table NAME"),
    used(
        "Export",
        &[Export],
        "table NAME, export-dir DIR, columns A+B, num-mappers N, update-key A+B, update-mode updateonly|allowinsert, staging-table NAME, clear-staging-table, batch, direct, validate, faithful",
    ),
    used("Merge", &[Merge], "new-data DIR, onto DIR, target-dir DIR, merge-key COLUMN"),
    used("Statement", &[Eval], "query SQL"),
    used("Jobs", &[Job], "create NAME, exec NAME, show NAME, delete NAME, list"),
    used(
        "Text",
        WITH_FILES,
        "fields-terminated-by CHAR, lines-terminated-by CHAR, enclosed-by CHAR, optionally-enclosed-by CHAR, escaped-by CHAR, mysql-delimiters, null-string TEXT, null-non-string TEXT",
    ),
    used(
        "Text that is read",
        WITH_FILES,
        "input-fields-terminated-by CHAR, input-lines-terminated-by CHAR, input-enclosed-by CHAR, input-optionally-enclosed-by CHAR, input-escaped-by CHAR, input-null-string TEXT, input-null-non-string TEXT",
    ),
    used("General", ALL, "options-file FILE, verbose, help"),
    Group {
        title: "Accepted, with no effect",
        tools: ALL,
        role: Role::Inert,
        flags: "driver X, connection-manager X, hadoop-home X, hadoop-mapred-home X, hive-home X, bindir X, outdir X, class-name X, package-name X, jar-file X, mapreduce-job-name X, fetch-size X, direct-split-size X, relaxed-isolation, skip-dist-cache, temporary-rootdir X, throw-on-error, metadata-transaction-isolation-level X, oracle-escaping-disabled X, escape-mapping-column-names X, validator X, validation-threshold X, validation-failurehandler X, meta-connect X, map-column-java X, conf X, fs X, jt X, files X, libjars X, archives X",
    },
    foreign("HBase", "hbase-table X, column-family X, hbase-row-key X, hbase-create-table, hbase-bulkload"),
    foreign(
        "HCatalog",
        "hcatalog-table X, hcatalog-database X, hcatalog-home X, hcatalog-partition-keys X, hcatalog-partition-values X, hcatalog-storage-stanza X, create-hcatalog-table, drop-and-create-hcatalog-table",
    ),
    foreign(
        "Accumulo",
        "accumulo-table X, accumulo-column-family X, accumulo-row-key X, accumulo-visibility X, accumulo-create-table, accumulo-instance X, accumulo-zookeepers X, accumulo-user X, accumulo-password X, accumulo-batch-size X, accumulo-max-latency X",
    ),
    foreign("stored procedures", "call X"),
    foreign("Hadoop's credential store", "password-alias X"),
    foreign("JDBC property files", "connection-param-file X"),
];

#[derive(Clone, Copy)]
pub struct Flag {
    pub name: &'static str,
    pub takes_value: bool,
    pub role: Role,
    pub tools: &'static [Tool],
}

pub fn all() -> impl Iterator<Item = Flag> {
    GROUPS.iter().flat_map(|group| {
        group.flags.split(", ").map(|spec| Flag {
            name: spec.split(' ').next().unwrap_or(spec),
            takes_value: spec.contains(' '),
            role: group.role,
            tools: group.tools,
        })
    })
}

/// The flags of this name, long or short, in any tool.
pub fn named(name: &str) -> impl Iterator<Item = Flag> {
    let name = match name {
        "m" => "num-mappers",
        "e" => "query",
        "z" => "compress",
        "h" => "help",
        long => long,
    };
    all().filter(move |flag| flag.name == name)
}

pub fn write_help(tool: Option<Tool>, out: &mut dyn Write) -> Result<()> {
    let Some(tool) = tool.filter(|tool| *tool != Help) else {
        writeln!(out, "usage: ingestlab sqoop TOOL [FLAGS]\n")?;
        TOOLS.iter().try_for_each(|(_, name, about)| writeln!(out, "  {name:<19}{about}"))?;
        return Ok(writeln!(
            out,
            "\nTry: ingestlab sqoop import --connect jdbc:sqlite::sample: --table orders\nFor one tool: ingestlab sqoop help import"
        )?);
    };
    writeln!(out, "usage: ingestlab sqoop {} [-D KEY=VALUE] [FLAGS] [-- --schema NAME]", tool.name())?;
    for group in GROUPS.iter().filter(|group| group.tools.contains(&tool) && !group.title.is_empty()) {
        writeln!(out, "\n{}:", group.title)?;
        let spell = |spec: &str| {
            format!(
                "{}{}",
                if spec == "P" { "-" } else { "--" },
                spec.replace(" X", "").replace('+', ",").replace(' ', "\u{a0}")
            )
        };
        let list = words::join(group.flags.split(", ").map(spell), "  ");
        let style = textwrap::Options::new(80)
            .initial_indent("  ")
            .subsequent_indent("  ")
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        writeln!(out, "{}", textwrap::fill(&list, style).replace('\u{a0}', " "))?;
    }
    Ok(writeln!(out, "\n-m is --num-mappers, -e is --query and -z is --compress.")?)
}
