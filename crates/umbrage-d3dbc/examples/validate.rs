//! Checks files of byte code against a profile's limits: `validate PROFILE FILE...`.

use std::error::Error;

use umbrage_d3dbc::token::Program;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let profile = arguments.next().ok_or("give a profile, and then files")?.parse()?;
    for path in arguments {
        let bytes = std::fs::read(&path)?;
        let verdict = umbrage_d3dbc::validate(&Program::parse(&bytes[..])?, profile);
        println!("{path}: {}", verdict.map_or_else(|fault| fault.message, |()| "valid".into()));
    }
    Ok(())
}
