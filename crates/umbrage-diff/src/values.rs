//! The inputs that have names: uniforms, and the elements of the input signature.

use umbrage_interface::{
    BaseType, ComponentType, ConstantRegisters, Interface, Resource, ResourceKind, Type, TypeClass, Variable,
};
use umbrage_vsir::interpreter::{Binding, Slot};

use crate::{ObservedWord, Stimulus};

/// One scalar of a buffer's variables.
pub(crate) struct BufferScalar {
    pub word: usize,
    pub base: BaseType,
    pub class: TypeClass,
    pub is_diagonal: bool,
}

impl BufferScalar {
    pub(crate) fn words(&self) -> usize {
        if matches!(self.base, BaseType::Double | BaseType::Int64 | BaseType::Uint64) { 2 } else { 1 }
    }

    pub(crate) fn is_float(&self) -> bool {
        matches!(self.base, BaseType::Float | BaseType::Min10Float | BaseType::Min16Float)
    }
}

/// The variables of a buffer, where reflection has them, and whether they are packed without rows.
pub(crate) fn layout<'a>(interface: &'a Interface, resource: &Resource) -> (&'a [Variable], bool) {
    let buffer = interface.buffers.iter().find(|buffer| buffer.name == resource.name);
    (buffer.map_or(&[], |buffer| &buffer.variables), resource.kind.is_structured())
}

/// As many as the largest buffer holds.
const MOST_SCALARS: usize = 1 << 14;

pub(crate) fn scalars((variables, is_tight): (&[Variable], bool)) -> Vec<BufferScalar> {
    let mut scalars = Vec::new();
    variables.iter().for_each(|variable| {
        _ = add_scalars(&mut scalars, &variable.ty, variable.offset as usize / 4, is_tight)
    });
    scalars
}

/// Those of one variable of a constant buffer.
pub(crate) fn uniform_scalars(variable: &Variable) -> Vec<BufferScalar> {
    let is_tight = false;
    scalars((std::slice::from_ref(variable), is_tight))
}

/// Gives the word after the last.
fn add_scalars(scalars: &mut Vec<BufferScalar>, ty: &Type, start: usize, is_tight: bool) -> usize {
    let align = |word: usize| if is_tight { word } else { word.next_multiple_of(4) };
    let (rows, columns) = (ty.rows.min(4), ty.columns.min(4));
    let (vectors, lanes) =
        if ty.class == TypeClass::ColumnMajorMatrix { (columns, rows) } else { (rows, columns) };
    let mut end = start;
    for element in 0..ty.elements.max(1) {
        let (first, before) = (if element == 0 { start } else { align(end) }, scalars.len());
        for member in &ty.members {
            end = end.max(add_scalars(scalars, &member.ty, first + member.offset as usize / 4, is_tight));
        }
        for vector in (0..vectors).filter(|_| ty.members.is_empty() && ty.base != BaseType::Void) {
            end = if vector == 0 { first } else { align(end) };
            for lane in 0..lanes {
                let scalar =
                    BufferScalar { word: end, base: ty.base, class: ty.class, is_diagonal: lane == vector };
                end += scalar.words();
                scalars.push(scalar);
            }
        }
        if scalars.len() == before || scalars.len() > MOST_SCALARS {
            break;
        }
    }
    end
}

/// A named input.
pub struct NamedInput<'a> {
    /// A uniform's name, or a semantic with its index.
    pub name: String,
    /// For a signature element, which invocation and vertex it belongs to.
    pub invocation: Option<(usize, usize)>,
    /// In the order of memory. A double is two integers.
    pub words: Vec<(ObservedWord, &'a mut u32)>,
}

/// Visits the uniforms that a shader uses, and the inputs of each invocation.
pub fn values(stimulus: &mut Stimulus, interface: &Interface, mut visit: impl FnMut(NamedInput)) {
    for resource in
        interface.resources.iter().filter(|resource| resource.kind == ResourceKind::ConstantBuffer)
    {
        let Some(Binding::Buffer { words, .. }) = stimulus.bindings.get_mut(&Slot::of(resource, 0)) else {
            continue;
        };
        let is_floats = resource.constant_registers == Some(ConstantRegisters::Float);
        for variable in layout(interface, resource).0.iter().filter(|variable| variable.used) {
            let scalars = uniform_scalars(variable);
            let typed = |(index, word): (usize, &'_ mut u32)| {
                let scalar = scalars[..scalars.partition_point(|scalar| scalar.word <= index)].last()?;
                (index < scalar.word + scalar.words())
                    .then(|| ObservedWord::new(is_floats || scalar.is_float(), *word))
            };
            let end = variable.offset.saturating_add(variable.size).div_ceil(4) as usize;
            let words = words
                .iter_mut()
                .enumerate()
                .take(end)
                .filter_map(|(index, word)| Some((typed((index, word))?, word)));
            visit(NamedInput { name: variable.name.clone(), invocation: None, words: words.collect() });
        }
    }
    for (index, invocation) in stimulus.invocations.iter_mut().enumerate() {
        let vertices = invocation.inputs.iter_mut().map(|inputs| (&interface.inputs, inputs)).enumerate();
        for (vertex, (elements, inputs)) in
            vertices.chain([(0, (&interface.patch_constants, &mut invocation.patch_constants))])
        {
            for (element, words) in elements.iter().zip(inputs) {
                let words = words.iter_mut().take(element.width());
                let words = words
                    .map(|word| (ObservedWord::new(element.ty == ComponentType::Float, *word), word))
                    .collect();
                visit(NamedInput {
                    name: format!("{}{}", element.semantic, element.index),
                    invocation: Some((index, vertex)),
                    words,
                });
            }
        }
    }
}
