//! The flags that say which database to use, and how to log in to it.

use anyhow::{Context, Result};

use crate::db::{self, Address};
use crate::home::{Side, Workbench};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct Login {
    /// Gives the address of the database, such as jdbc:mysql://localhost/shop. The sample database
    /// is jdbc:sqlite::sample: and needs no server.
    #[arg(long, value_name = "JDBC-URL")]
    connect: String,
    /// Gives the user name for the database server.
    #[arg(long, value_name = "NAME")]
    username: Option<String>,
    /// Gives the password. Other users of this computer can see it, so -P is safer.
    #[arg(long, value_name = "TEXT", conflicts_with_all = ["password_file", "asks_for_password"])]
    password: Option<String>,
    /// Asks you to type the password, and does not show it.
    #[arg(short = 'P', conflicts_with = "password_file")]
    asks_for_password: bool,
    /// Reads the password from a file in HDFS. For a local file, start the path with file:///.
    #[arg(long, value_name = "FILE")]
    password_file: Option<String>,
    /// Names the schema that holds the table. A schema is a named group of tables. Type this at the
    /// end of the command.
    #[arg(long, value_name = "NAME", hide = true)]
    schema: Option<String>,
}

impl Login {
    pub fn schema(&self) -> Option<&str> {
        self.schema.as_deref()
    }

    /// This may ask for the password, so call it once for a command.
    pub fn address(&self, workbench: &Workbench) -> Result<Box<dyn Address>> {
        db::address(
            workbench,
            &self.connect,
            self.username.as_deref(),
            self.password(workbench)?,
        )
    }

    fn password(&self, workbench: &Workbench) -> Result<Option<String>> {
        if let Some(file) = &self.password_file {
            let text = workbench
                .home
                .read_text(file, Side::Hdfs)
                .context("--password-file")?;
            // Sqoop keeps the newline that an editor adds, and then fails to log in.
            return Ok(Some(text.trim_end_matches(['\r', '\n']).to_string()));
        }
        if self.asks_for_password {
            let typed = workbench.console.read_password()?;
            require!(
                typed.is_some(),
                Missing,
                "a password is needed, and there is no terminal to ask at. Use --password-file"
            );
            return Ok(typed);
        }
        if self.password.is_some() {
            workbench.log.warn(
                "any user of this machine can read --password with ps. Prefer -P or \
                 --password-file",
            );
        }
        Ok(self.password.clone())
    }
}
