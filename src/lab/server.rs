//! The options by which a lab uses a student's own database server.

use anyhow::Result;

use crate::base::words::shell_word;
use crate::db::{self, Address};
use crate::home::{Side, Workbench};

#[derive(clap::Args)]
pub struct Server {
    /// A JDBC URL to use in place of the lab's own SQLite database
    #[arg(long, value_name = "URL")]
    connect: Option<String>,
    /// The user name for that server
    #[arg(long, requires = "connect")]
    username: Option<String>,
    /// As Sqoop takes it: in HDFS, or file:///
    #[arg(long, requires = "connect", value_name = "FILE")]
    password_file: Option<String>,
}

impl Server {
    /// Sqoop's flags for it, if one was named.
    pub fn flags(&self) -> Option<String> {
        let mut flags = format!("--connect {}", shell_word(self.connect.as_ref()?));
        if let Some(name) = &self.username {
            flags += &format!(" --username {}", shell_word(name));
        }
        if let Some(file) = &self.password_file {
            flags += &format!(" --password-file {}", shell_word(file));
        }
        Some(flags)
    }

    pub fn is_postgres(&self) -> bool {
        self.connect
            .as_ref()
            .is_some_and(|url| url.starts_with("jdbc:postgresql:"))
    }

    pub fn address(&self, workbench: &Workbench) -> Result<Option<Box<dyn Address>>> {
        let Some(url) = &self.connect else {
            return Ok(None);
        };
        let password = match &self.password_file {
            Some(file) => Some(
                workbench
                    .home
                    .read_text(file, Side::Hdfs)?
                    .trim_end()
                    .to_string(),
            ),
            None => None,
        };
        db::address(workbench, url, self.username.as_deref(), password).map(Some)
    }
}
