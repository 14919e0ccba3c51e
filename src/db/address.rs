//! JDBC URLs, and the connections that they lead to.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::percent_decode_str;

use super::tls::Tls;
use super::{Database, Engine, mysql, postgres, sample, sqlite};
use crate::home::Workbench;
use crate::home::Side;
use crate::base::log::Log;
use crate::base::parallel;
use crate::base::words;

/// Nothing answers at a server's address.
#[derive(Debug)]
pub struct Unreachable(pub String);

impl fmt::Display for Unreachable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unreachable {}

pub enum Address {
    Sqlite(PathBuf),
    Postgres(Server),
    Mysql(Server),
}

pub struct Server {
    pub(super) host: String,
    pub(super) port: u16,
    pub(super) database: Option<String>,
    pub(super) user: Option<String>,
    pub(super) password: Option<String>,
    pub(super) tls: Tls,
    /// By lower-case name.
    pub(super) parameters: BTreeMap<String, String>,
}

impl Server {
    pub(super) fn unreachable(&self, cause: impl fmt::Display) -> anyhow::Error {
        Unreachable(format!("no database answers at {}:{} ({cause})", self.host, self.port)).into()
    }
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// A URL without its password, and the password.
pub fn split_password(url: &str) -> (String, Option<String>) {
    if !url.contains("jdbc:") || url.contains("jdbc:sqlite:") {
        return (url.to_string(), None);
    }
    let (mut base, query) =
        url.split_once('?').map_or((url.to_string(), ""), |(base, query)| (base.to_string(), query));
    let mut password = None;
    if let Some((start, end)) =
        base.find("://").map(|scheme| scheme + 3).zip(base.rfind('@')).filter(|(start, end)| start < end)
        && let Some(colon) = base[start..end].find(':')
    {
        password = Some(decode(&base.drain(start + colon..end).as_str()[1..]));
    }
    let is_secret =
        |pair: &&str| ["password=", "passwd=", "pwd="].iter().any(|key| pair.to_lowercase().starts_with(key));
    let (secret, rest): (Vec<_>, Vec<_>) =
        query.split('&').filter(|pair| !pair.is_empty()).partition(is_secret);
    password =
        secret.first().and_then(|pair| pair.split_once('=')).map(|(_, value)| decode(value)).or(password);
    (if rest.is_empty() { base } else { format!("{base}?{}", rest.join("&")) }, password)
}

impl Address {
    pub fn parse(
        workbench: &Workbench,
        typed: &str,
        user: Option<&str>,
        password: Option<String>,
    ) -> Result<Self> {
        if let Some(file) = typed.strip_prefix("jdbc:sqlite:") {
            return Ok(Self::Sqlite(if file == ":sample:" {
                sample::ensure(workbench)?
            } else {
                workbench.home.existing(file, Side::Local)?.path
            }));
        }
        let (bare, in_url) = split_password(typed);
        let Some(rest) = bare.strip_prefix("jdbc:") else {
            bail!("--connect takes a JDBC URL, such as jdbc:mysql://localhost/shop or jdbc:sqlite::sample:")
        };
        let scheme = rest.split(':').next().unwrap_or_default();
        let is_postgres = match scheme {
            "postgresql" => true,
            "mysql" | "mariadb" => false,
            _ => bail!(
                "{scheme} databases are not supported.{} ingestlab connects to sqlite, mysql, mariadb and postgresql",
                words::did_you_mean(scheme, ["sqlite", "mysql", "mariadb", "postgresql"])
            ),
        };
        let url = url::Url::parse(rest).with_context(|| {
            format!("--connect is not a URL of the form jdbc:{scheme}://HOST:PORT/DATABASE")
        })?;
        ensure!(!rest.contains(';'), "--connect takes parameters after a ?, joined by &");
        ensure!(
            !url.query_pairs().any(|(key, _)| key.contains('@')) && url.fragment().is_none(),
            "a ? or # in the URL's password must be written %3F or %23"
        );
        let parameters: BTreeMap<_, _> =
            url.query_pairs().map(|(key, value)| (key.to_lowercase(), value.into_owned())).collect();
        let filled = |text: &str| Some(decode(text)).filter(|text| !text.is_empty());
        let server = Server {
            host: url
                .host_str()
                .and_then(|host| filled(host.trim_matches(['[', ']'])))
                .unwrap_or("localhost".into()),
            port: url.port().unwrap_or(if is_postgres { 5432 } else { 3306 }),
            database: filled(url.path().trim_matches('/')),
            user: user.map(String::from).or(parameters.get("user").cloned()).or(filled(url.username())),
            password: password.or(in_url),
            tls: Tls::from_parameters(&parameters, is_postgres)?,
            parameters,
        };
        Ok(if is_postgres { Self::Postgres(server) } else { Self::Mysql(server) })
    }

    pub fn engine(&self) -> Engine {
        match self {
            Self::Sqlite(_) => Engine::Sqlite,
            Self::Postgres(_) => Engine::Postgres,
            Self::Mysql(_) => Engine::Mysql,
        }
    }

    pub fn connect(&self) -> Result<Box<dyn Database>> {
        Ok(match self {
            Self::Sqlite(path) => Box::new(sqlite::Sqlite::open(path)?),
            Self::Postgres(server) => Box::new(postgres::Postgres::connect(server)?),
            Self::Mysql(server) => Box::new(mysql::Mysql::connect(server)?),
        })
    }

    /// Read-only connections that all see the database as it was at one moment. `table` is quoted.
    pub fn snapshot(
        &self,
        connections: usize,
        table: Option<&str>,
        log: &Log,
    ) -> Result<Vec<Box<dyn Database>>> {
        // The first goes alone, so that a wrong password counts as one failed login.
        let mut all = vec![self.connect()?];
        all.extend(parallel::run_pool(&mut vec![(); connections - 1], 1..connections, |(), _| self.connect())?);
        let begin = |all: &mut [Box<dyn Database>], statement: &str| {
            all.iter_mut().try_for_each(|db| db.execute(statement).map(drop))
        };
        if self.engine() == Engine::Postgres {
            begin(&mut all, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")?;
            let snapshot = all[0].strings("SELECT pg_export_snapshot()")?.concat();
            begin(&mut all[1..], &format!("SET TRANSACTION SNAPSHOT '{snapshot}'"))?;
            return Ok(all);
        }
        // The other two cannot hand a snapshot on, so writers are held off while the readers begin.
        let mut gate = (connections > 1).then(|| self.connect()).transpose()?;
        let (close_gate, start) = match self.engine() {
            Engine::Sqlite => (
                Some("BEGIN IMMEDIATE".to_string()),
                "PRAGMA query_only = ON; BEGIN; SELECT COUNT(*) FROM sqlite_schema",
            ),
            _ => (
                table.map(|table| format!("LOCK TABLES {table} READ")),
                "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
            ),
        };
        let is_closed = gate
            .as_mut()
            .is_none_or(|gate| close_gate.is_some_and(|statement| gate.execute(&statement).is_ok()));
        if !is_closed && self.engine() == Engine::Mysql {
            log.note("MySQL shares a snapshot only for a --table that this user may lock, so each mapper takes its own. If the data is changing, use -m 1");
        }
        begin(&mut all, start)?;
        Ok(all)
    }
}
