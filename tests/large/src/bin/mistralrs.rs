//! Counts the kernels of mistral.rs that a `mod` binds, and lists what is left with the reason.

include!(concat!(env!("OUT_DIR"), "/mistralrs.rs"));

fn main() {
    let mut built = 0;
    let mut bound = 0;
    let mut unbound = 0;
    for (name, result) in FILES {
        match result {
            Ok(module) => {
                println!("{:5} {name}", module.kernels().len());
                module
                    .unbound()
                    .iter()
                    .for_each(|(kernel, reason)| println!("      not bound: {kernel}: {reason}"));
                built += 1;
                bound += module.kernels().len();
                unbound += module.unbound().len();
            }
            Err(error) => println!("    - {name} does not compile:\n{error}"),
        }
    }
    println!(
        "{built} of {} files compile; {bound} of their {} kernels are bound",
        FILES.len(),
        bound + unbound
    );
    assert!(bound > 0 && unbound == 0);
}
