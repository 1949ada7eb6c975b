//! Lets nvlink find the library with which it optimises across files.

use super::Session;
use crate::cache::TempDir;
use crate::error::{IoContext, Result};
use crate::toolkit::ToolEnv;
use std::fs;
use std::path::Path;

impl Session<'_> {
    /// nvlink loads `lib64/libnvvm.so` from its `-nvvmpath`. NVIDIA's wheels have that library under
    /// another name, so there the option gets a folder with a link to it.
    pub(super) fn supply_nvvm(
        &self,
        args: &mut [String],
        tool_env: &ToolEnv,
    ) -> Result<Option<TempDir>> {
        const PLACE: &str = "lib64/libnvvm.so";
        let lacks_it = |arg: &&mut String| {
            arg.strip_prefix("-nvvmpath=").is_some_and(|dir| !Path::new(dir).join(PLACE).exists())
        };
        let Some(arg) = args.iter_mut().find(lacks_it) else { return Ok(None) };
        let mut files = tool_env.library_dirs.iter().flat_map(fs::read_dir).flatten().flatten();
        let is_nvvm =
            |file: &fs::DirEntry| file.file_name().as_encoded_bytes().starts_with(b"libnvvm.so");
        let Some(library) = files.find(is_nvvm) else { return Ok(None) };
        let dir = self.scratch()?;
        let link = dir.path().join(PLACE);
        fs::create_dir(link.with_file_name("")).io_context("create", &link)?;
        #[cfg(unix)]
        use std::os::unix::fs::symlink;
        #[cfg(windows)]
        use std::os::windows::fs::symlink_file as symlink;
        symlink(library.path(), &link).io_context("create", &link)?;
        *arg = format!("-nvvmpath={}", dir.path().display());
        Ok(Some(dir))
    }
}
