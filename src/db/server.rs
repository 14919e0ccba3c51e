//! Reads the JDBC URL of a database server:
//! `jdbc:SCHEME://USER:PASSWORD@HOST:PORT/DATABASE?KEY=VALUE&...`.

use std::collections::BTreeMap;
use std::fmt::Display;

use anyhow::{Context, Result};
use percent_encoding::percent_decode_str;
use url::Url;

use super::address::Request;
use super::tls::{Mode, Tls};

pub struct Server {
    pub host: String,
    pub port: u16,
    pub database: Option<String>,
    pub user: Option<String>,
    pub password: Option<String>,
    pub tls: Tls,
    /// By lower-case name.
    pub parameters: BTreeMap<String, String>,
}

impl Server {
    /// `ssl_true_means` is how strictly this database's JDBC driver takes a bare `ssl=true`.
    pub fn parse(request: Request, default_port: u16, ssl_true_means: Mode) -> Result<Self> {
        let (bare, password_in_url) = split_password(request.url);
        let url = Url::parse(bare.trim_start_matches("jdbc:")).with_context(|| {
            format!(
                "--connect is not a URL of the form jdbc:{}://HOST:PORT/DATABASE",
                request.scheme
            )
        })?;
        require!(
            !bare.contains(';'),
            Invalid,
            "--connect takes parameters after a ?, joined by &"
        );
        require!(
            !url.query_pairs().any(|(key, _)| key.contains('@')) && url.fragment().is_none(),
            Invalid,
            "a ? or # in the URL's password must be written %3F or %23"
        );
        let parameters: BTreeMap<_, _> = url
            .query_pairs()
            .map(|(key, value)| (key.to_lowercase(), value.into_owned()))
            .collect();
        let filled = |text: &str| Some(decode(text)).filter(|text| !text.is_empty());
        let host = url
            .host_str()
            .and_then(|host| filled(host.trim_matches(['[', ']'])));
        Ok(Self {
            host: host.unwrap_or("localhost".into()),
            port: url.port().unwrap_or(default_port),
            database: filled(url.path().trim_matches('/')),
            user: request
                .user
                .map(String::from)
                .or(parameters.get("user").cloned())
                .or(filled(url.username())),
            password: request.password.or(password_in_url),
            tls: Tls::from_parameters(&parameters, ssl_true_means)?,
            parameters,
        })
    }

    pub fn unreachable(&self, cause: impl Display) -> anyhow::Error {
        refusal!(
            Unreachable,
            "no database answers at {}:{} ({cause})",
            self.host,
            self.port
        )
    }
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// A URL without its password, and the password. It works on plain text, because a URL that cannot
/// be parsed must not show its password either.
pub fn split_password(url: &str) -> (String, Option<String>) {
    if !url.contains("jdbc:") || url.contains("jdbc:sqlite:") {
        return (url.to_string(), None);
    }
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    let mut bare = base.to_string();
    let mut password = None;
    if let Some((scheme, rest)) = base.split_once("://")
        && let Some((login, host)) = rest.rsplit_once('@')
        && let Some((user, secret)) = login.split_once(':')
    {
        bare = format!("{scheme}://{user}@{host}");
        password = Some(decode(secret));
    }
    let is_secret = |pair: &&str| {
        ["password=", "passwd=", "pwd="]
            .iter()
            .any(|key| pair.to_lowercase().starts_with(key))
    };
    let (secrets, others): (Vec<_>, Vec<_>) = query
        .split('&')
        .filter(|pair| !pair.is_empty())
        .partition(is_secret);
    if let Some((_, secret)) = secrets.first().and_then(|pair| pair.split_once('=')) {
        password = Some(decode(secret));
    }
    if !others.is_empty() {
        bare = format!("{bare}?{}", others.join("&"));
    }
    (bare, password)
}
