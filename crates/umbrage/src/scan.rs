//! How byte code uses its resources, which a host needs in order to choose their descriptors.

use std::collections::BTreeSet;

use umbrage_base::Diagnostic;
use umbrage_interface::{Interface, RegisterClass};
use umbrage_vsir::{Op, Operand, Scalar};

use crate::byte_code::{self, ReadFor};

/// What [`scan`] finds in byte code.
#[derive(Clone, Debug)]
pub struct Scan {
    /// Its signatures, its state and the resources that its code declares.
    pub interface: Interface,
    /// For each resource.
    pub uses: Vec<ResourceUse>,
    /// Each shader resource with each sampler that it is read through, or with none, in the order of first use. An
    /// access through an index that is not constant has no pair.
    pub pairs: Vec<(ResourceElement, Option<ResourceElement>)>,
    /// Whether it computes with floats of 16 bits.
    pub has_halves: bool,
    /// Whether it computes with floats of 64 bits.
    pub has_doubles: bool,
}

/// A resource, or one element of an array of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ResourceElement {
    /// Its position in the interface.
    pub resource: usize,
    /// In an array of resources, or else 0.
    pub element: u32,
}

/// What a shader does with a resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ResourceUse {
    /// It loads from it. Sampling does not count.
    pub read: bool,
    /// It has atomic operations on it.
    pub atomics: bool,
    /// It changes its hidden counter.
    pub counter: bool,
}

/// Its resources are those that [`translate`](crate::translate) binds with these options.
pub fn scan(code: &[u8], options: &crate::Options) -> Result<Scan, Diagnostic> {
    let program = match crate::d3dbc::recognises(code) {
        true => crate::d3dbc::read(code, options)?,
        false => byte_code::read(byte_code::open(code, options)?, ReadFor::Code)?,
    };
    let resources = &program.interface.resources;
    let (mut uses, mut pairs, mut seen) =
        (vec![ResourceUse::default(); resources.len()], Vec::new(), BTreeSet::new());
    for (function, inst) in
        program.functions.iter().flat_map(|it| it.insts().iter().map(move |inst| (it, inst)))
    {
        let resource = |&operand: &Operand| {
            let handle =
                function.definition(operand).filter(|handle| matches!(handle.op, Op::Resource | Op::View))?;
            let element = match function.operands(handle)[0].present() {
                Some(index) => function.splat_bits(index).map(|bits| bits as u32),
                None => Some(0),
            };
            Some((handle.target as usize, element))
        };
        let mut named = function.operands(inst).iter().take(2).map(resource);
        let Some(first @ (index, _)) = named.next().flatten() else { continue };
        uses[index].read |= matches!(inst.op, Op::LoadTexel | Op::LoadBuffer | Op::LoadShort);
        uses[index].atomics |= inst.op == Op::Atomic;
        uses[index].counter |= matches!(inst.op, Op::Increment | Op::Decrement);
        let fixed =
            |(resource, element): (_, Option<u32>)| Some(ResourceElement { resource, element: element? });
        let sampler = named.next().flatten().map_or(Some(None), |sampler| fixed(sampler).map(Some));
        if let Some(pair) = fixed(first).zip(sampler)
            && resources[index].kind.class() == RegisterClass::ShaderResource
            && seen.insert(pair)
        {
            pairs.push(pair);
        }
    }
    let [has_halves, has_doubles] = [Scalar::Half, Scalar::Double].map(|scalar| {
        program.functions.iter().flat_map(|it| it.insts()).any(|inst| inst.ty.scalar == scalar)
    });
    Ok(Scan { interface: *program.interface, uses, pairs, has_halves, has_doubles })
}
