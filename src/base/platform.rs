//! Every call that differs between Unix and Windows.

use std::fs::Metadata;
use std::io;
use std::path::Path;
use std::process::{Child, Command};

pub use imp::*;

#[cfg(unix)]
mod imp {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    use super::*;

    /// Makes the renames and new names in a folder survive a power cut.
    pub fn sync_folder(folder: &Path) -> io::Result<()> {
        std::fs::File::open(folder)?.sync_all()
    }

    /// What stays the same about a file when it is renamed.
    pub fn identity(_path: &Path, metadata: &Metadata) -> io::Result<u64> {
        Ok(metadata.ino())
    }

    pub fn mode(metadata: &Metadata) -> u32 {
        metadata.mode() & 0o777
    }

    pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
        std::fs::set_permissions(path, PermissionsExt::from_mode(mode))
    }

    /// Starts a command so that [`kill_tree`] reaches whatever it starts in turn.
    pub fn spawn_tree(command: &mut Command) -> io::Result<Child> {
        command.process_group(0).spawn()
    }

    pub fn kill_tree(child: &mut Child) {
        // SAFETY: killpg takes two integers, and the group is the one that spawn_tree made.
        unsafe { libc::killpg(child.id() as libc::pid_t, libc::SIGKILL) };
    }
}

#[cfg(not(unix))]
mod imp {
    use super::*;

    pub fn sync_folder(_folder: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn identity(path: &Path, _metadata: &Metadata) -> io::Result<u64> {
        Ok(match file_id::get_file_id(path)? {
            file_id::FileId::Inode { inode_number, .. } => inode_number,
            file_id::FileId::LowRes { file_index, .. } => file_index,
            file_id::FileId::HighRes { file_id, .. } => file_id as u64,
        })
    }

    pub fn mode(metadata: &Metadata) -> u32 {
        (if metadata.permissions().readonly() {
            0o444
        } else {
            0o644
        }) | (if metadata.is_dir() { 0o111 } else { 0 })
    }

    pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
        let mut permissions = path.metadata()?.permissions();
        permissions.set_readonly(mode & 0o200 == 0);
        std::fs::set_permissions(path, permissions)
    }

    pub fn spawn_tree(command: &mut Command) -> io::Result<Child> {
        command.spawn()
    }

    pub fn kill_tree(child: &mut Child) {
        let _ = child.kill();
    }
}
