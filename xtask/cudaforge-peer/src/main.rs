//! `cudaforge-peer ARCH OUT FILE... -- FLAG...` makes PTX as a build script that uses cudaforge would.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let mut halves = args.split(|arg| arg == "--");
    let (Some([arch, out, files @ ..]), Some(flags)) = (halves.next(), halves.next()) else {
        return Err("usage: cudaforge-peer ARCH OUT FILE... -- FLAG...".into());
    };
    let builder = cudaforge::KernelBuilder::new().compute_cap(arch.parse()?).out_dir(out);
    builder.source_files(files).args(flags).build_ptx()?;
    Ok(())
}
