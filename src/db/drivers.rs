//! The list of databases that a JDBC URL can name. To add a database, add its row to [`DRIVERS`].

use anyhow::Result;

use super::address::{Address, Request};
use super::{mysql, postgres, sqlite};
use crate::base::words;
use crate::home::Workbench;

type ReadAddress = fn(Request) -> Result<Box<dyn Address>>;

/// The word after `jdbc:`, and the function that reads the rest of the URL.
const DRIVERS: &[(&str, ReadAddress)] = &[
    ("sqlite", sqlite::address),
    ("mysql", mysql::address),
    ("mariadb", mysql::address),
    ("postgresql", postgres::address),
];

/// Reads a JDBC URL. Nothing is connected yet.
pub fn address(
    workbench: &Workbench,
    url: &str,
    user: Option<&str>,
    password: Option<String>,
) -> Result<Box<dyn Address>> {
    let Some((scheme, _)) = url
        .strip_prefix("jdbc:")
        .and_then(|rest| rest.split_once(':'))
    else {
        refuse!(
            Invalid,
            "--connect takes a JDBC URL, such as jdbc:mysql://localhost/shop or \
             jdbc:sqlite::sample:"
        )
    };
    let Some((_, read_address)) = DRIVERS.iter().find(|(known, _)| *known == scheme) else {
        let known = || DRIVERS.iter().map(|(scheme, _)| scheme);
        refuse!(
            Unsupported,
            "{scheme} databases are not supported.{} ingestlab connects to these: {}",
            words::did_you_mean(scheme, known()),
            words::join(known(), ", ")
        )
    };
    read_address(Request {
        workbench,
        url,
        scheme,
        user,
        password,
    })
}
