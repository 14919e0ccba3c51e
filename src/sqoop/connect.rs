//! From `--connect` and the three ways to give a password, to an address.



use anyhow::{Context, Result};

use super::args::Args;
use crate::db::Address;
use crate::home::Workbench;
use crate::home::Side;

pub fn address(workbench: &Workbench, args: &Args) -> Result<Address> {
    let url = args.required("connect")?;
    for pair in [("password", "password-file"), ("password", "P"), ("P", "password-file")] {
        args.exclusive(pair.0, pair.1)?;
    }
    if args.rest.len() > args.schema().map_or(0, |_| 2) {
        workbench.log.note("of the connector arguments after --, only --schema has an effect");
    }
    let password = match (args.get("password"), args.get("password-file")) {
        (Some(password), _) => {
            workbench
                .log
                .warn("any user of this machine can read --password with ps. Prefer -P or --password-file");
            Some(password.to_string())
        }
        // Sqoop keeps the newline that an editor adds, and then fails to log in.
        (_, Some(file)) => Some(
            workbench
                .home
                .read_text(file, Side::Hdfs)
                .context("--password-file")?
                .trim_end_matches(['\r', '\n'])
                .to_string(),
        ),
        _ if args.has("P") => Some(workbench.console.read_password()?.context("a password is needed, and there is no terminal to ask at. Use --password-file")?),
        _ => None,
    };
    Address::parse(workbench, url, args.get("username"), password)
}

