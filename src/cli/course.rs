//! `course`: copies the built-in course to a folder, for an instructor to edit.

use anyhow::Result;

use crate::base::course::Course;
use crate::home::{Side, Staging, Workbench};

pub fn run(workbench: &Workbench, folder: &str) -> Result<()> {
    let target = workbench.home.place(folder, Side::Local)?;
    let staging = Staging::begin(&workbench.home, &target)?;
    require!(
        !target.path.exists(),
        Protected,
        "{target} already exists. Name a new folder"
    );
    Course::built_in_files().try_for_each(|(path, bytes)| staging.put(path, bytes))?;
    staging.replace(Vec::new())?;
    workbench.log.info(format_args!(
        "Wrote the course to {target}. To use it, set INGESTLAB_LABS to that folder"
    ));
    Ok(())
}
