//! The flags of `sqoop merge`, `eval`, `create-hive-table` and `job`.

use anyhow::Result;

use super::hive::Hive;
use super::login::Login;
use super::text::Text;

#[derive(clap::Args)]
#[command(next_help_heading = "What to merge")]
pub struct Merge {
    /// Names the HDFS folder that holds the newer rows.
    #[arg(long, value_name = "DIR")]
    pub new_data: String,
    /// Names the HDFS folder that holds the older rows.
    #[arg(long, value_name = "DIR")]
    pub onto: String,
    /// Names a new HDFS folder for the result.
    #[arg(long, value_name = "DIR")]
    pub target_dir: String,
    /// Names the column that identifies a row. A newer row replaces the older row that has the same
    /// value in it.
    #[arg(long, value_name = "COLUMN")]
    pub merge_key: String,
    #[command(flatten)]
    pub text: Text,
}

#[derive(clap::Args)]
pub struct Eval {
    #[command(flatten)]
    pub login: Login,
    /// Gives the SQL statement to run. A change that it makes is saved at once.
    #[arg(long, short = 'e', value_name = "SQL", help_heading = "What to run")]
    pub query: String,
}

#[derive(clap::Args)]
pub struct CreateHiveTable {
    #[command(flatten)]
    pub login: Login,
    /// Names the database table whose columns the Hive table will have.
    #[arg(long, value_name = "NAME", help_heading = "Which table")]
    pub table: String,
    #[command(flatten)]
    pub hive: Hive,
    #[command(flatten)]
    pub text: Text,
}

#[derive(clap::Args)]
#[command(next_help_heading = "What to do")]
pub struct Job {
    /// Saves the command that follows a bare -- under this name, as in: sqoop job --create NAME --
    /// import --connect URL --table orders.
    #[arg(long, value_name = "NAME")]
    create: Option<String>,
    /// Runs a saved job. Flags that follow a bare -- apply to this run only.
    #[arg(long, value_name = "NAME")]
    exec: Option<String>,
    /// Prints the settings of a saved job, and the last value that it reached.
    #[arg(long, value_name = "NAME")]
    show: Option<String>,
    /// Removes a saved job. The files that it imported stay.
    #[arg(long, value_name = "NAME")]
    delete: Option<String>,
    /// Prints the names of the saved jobs.
    #[arg(long)]
    list: bool,
}

#[derive(Clone, Copy)]
pub enum JobAction<'a> {
    Create(&'a str),
    Exec(&'a str),
    Show(&'a str),
    Delete(&'a str),
    List,
}

impl Job {
    pub fn action(&self) -> Result<JobAction<'_>> {
        let typed = [
            self.create.as_deref().map(JobAction::Create),
            self.exec.as_deref().map(JobAction::Exec),
            self.show.as_deref().map(JobAction::Show),
            self.delete.as_deref().map(JobAction::Delete),
            self.list.then_some(JobAction::List),
        ];
        let [action] = typed.into_iter().flatten().collect::<Vec<_>>()[..] else {
            refuse!(
                Usage,
                "sqoop job takes one of --create NAME -- TOOL ..., --exec NAME, --show NAME, \
                 --delete NAME and --list"
            )
        };
        Ok(action)
    }
}
