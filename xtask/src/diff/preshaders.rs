//! Makes shaders with preshaders comparable, by defining the parameters that those read.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use umbrage::effect::expression::{Expression, Table, preshader_of};
use umbrage_d3dbc::ConstantTable;
use umbrage_d3dbc::constants::{ConstantBase, ConstantEntry, RegisterSet};
use umbrage_d3dbc::token::{
    D3dbcInstruction, D3dbcOpcode, D3dbcRegister, DestinationParameter, Detail, Program, RegisterType,
};

use crate::Result;

/// The preshader of each, or `None` if neither has one.
pub(super) fn of(shaders: [&[u8]; 2]) -> Result<Option<[Option<Expression>; 2]>> {
    let [Ok(first), Ok(second)] = shaders.map(Program::parse) else { return Ok(None) };
    let both = [preshader_of(&first)?, preshader_of(&second)?];
    Ok(both.iter().any(Option::is_some).then_some(both))
}

/// Both shaders with a `def` for each register that a preshader fills, and for each parameter that either reads.
pub(super) fn defined(
    shaders: [&[u8]; 2],
    preshaders: &[Option<Expression>; 2],
    seed: u64,
) -> Result<Vec<Vec<u8>>> {
    let is_read = |it: &&ConstantEntry| {
        preshaders.iter().flatten().flat_map(|own| &own.inputs).any(|input| input.name == it.name)
    };
    let define = |(code, preshader): (&[u8], &Option<Expression>)| -> Result<Vec<u8>> {
        let mut program = Program::parse(code)?;
        let mut numbers = match preshader {
            Some(preshader) => {
                preshader.evaluate(|input| words(input, seed)).ok_or("the preshader cannot be run")?
            }
            None => Default::default(),
        };
        for constant in ConstantTable::of(&program)?.unwrap_or_default().constants.iter().filter(is_read) {
            let (first, words) = (4 * u32::from(constant.register), words(constant, seed));
            let table = match constant.set {
                RegisterSet::Float => Table::Output,
                _ if constant.ty.registers(RegisterSet::Boolean) > 1 => {
                    return Err("a preshader reads a vector that steers".into());
                }
                RegisterSet::Boolean => Table::BooleanOutput,
                _ => Table::IntegerOutput,
            };
            numbers.extend((first..).map(|offset| (table, offset)).zip(words));
        }
        let registers = BTreeSet::from_iter(numbers.keys().map(|&(table, offset)| (table, offset / 4)));
        let definitions = registers.into_iter().map(|(table, register)| {
            let words =
                [0, 1, 2, 3].map(|lane| numbers.get(&(table, 4 * register + lane)).copied().unwrap_or(0));
            let whole = f32::from_bits(words[0]).round() as u32;
            let (opcode, file, values) = match table {
                Table::BooleanOutput => {
                    (D3dbcOpcode::DefB, RegisterType::Boolean, [u32::from(words[0] << 1 != 0), 0, 0, 0])
                }
                Table::IntegerOutput => (D3dbcOpcode::DefI, RegisterType::Integer, [whole, 0, 1, 0]),
                _ => (D3dbcOpcode::Def, RegisterType::Constant, words),
            };
            let destination = DestinationParameter::new(D3dbcRegister::new(file, register as u16), 0xf);
            D3dbcInstruction {
                detail: Detail::Values(values),
                ..D3dbcInstruction::new(opcode, Some(destination), &[])
            }
        });
        program.instructions.splice(..0, definitions);
        Ok(program.to_bytes().map_err(|error| error.message)?)
    };
    shaders.into_iter().zip(preshaders).map(define).collect()
}

/// Floats from 0.25 to 1.25, integers from 1 to 4, or else 0 and 1, that depend on the name.
fn words(constant: &ConstantEntry, seed: u64) -> Vec<u32> {
    let word = |position| {
        let mut hasher = DefaultHasher::new();
        (&constant.name, position, seed).hash(&mut hasher);
        let number = (hasher.finish() % 256) as f32 / 256.0;
        let number = match constant.ty.base {
            ConstantBase::Float => number + 0.25,
            ConstantBase::Int => (4.0 * number).floor() + 1.0,
            _ => number.round(),
        };
        number.to_bits()
    };
    (0..4 * u32::from(constant.count)).map(word).collect()
}
