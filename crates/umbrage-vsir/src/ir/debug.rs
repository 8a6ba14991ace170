//! The source's functions, variables and types, which `debug_scope` and `debug_value` name by their positions here.

/// What a debugger needs to show a program as its source. Each `origin` is a source offset, as in an instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DebugInfo {
    /// Each is made only of those before it.
    pub types: Vec<DebugType>,
    /// The functions that were inlined, and those of the entry point.
    pub functions: Vec<DebugFunction>,
    /// Each follows that of its caller.
    pub frames: Vec<DebugFrame>,
    /// Parameters, locals and statics.
    pub variables: Vec<DebugVariable>,
}

/// A type of the source. Its components are counted through all of its parts, in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DebugType {
    /// Its name, what it is computed as, and whether it is signed if that is an integer.
    Scalar(&'static str, super::Scalar, bool),
    /// The type of a component, and their number.
    Vector(u32, u32),
    /// The same for elements, or for the rows of a matrix.
    Array(u32, u32),
    /// Its name, and its fields.
    Struct(String, Vec<DebugField>),
}

/// A field of a struct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DebugField {
    /// As the source spells it.
    pub name: String,
    /// Where it is declared.
    pub origin: u32,
    /// One of [`DebugInfo::types`].
    pub ty: u32,
}

/// A function of the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DebugFunction {
    /// As the source spells it.
    pub name: String,
    /// Where it is declared.
    pub origin: u32,
    /// The type of its result, if that is numbers.
    pub result: Option<u32>,
    /// The types of those parameters that are.
    pub parameters: Vec<u32>,
}

/// One inlined call, or a function of the entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DebugFrame {
    /// One of [`DebugInfo::functions`].
    pub function: u32,
    /// The caller's frame, and the origin of the call.
    pub caller: Option<(u32, u32)>,
}

/// A variable of the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DebugVariable {
    /// Its name, its place and its type.
    pub declaration: DebugField,
    /// The function that declares it. A static counts as the entry point's.
    pub function: u32,
    /// Its position, if it is a parameter.
    pub parameter: Option<u32>,
}

impl DebugInfo {
    /// The sum of `measure` over the scalars of a type.
    pub fn sum(&self, ty: u32, measure: fn(super::Scalar) -> u32) -> u32 {
        match &self.types[ty as usize] {
            &DebugType::Scalar(_, scalar, _) => measure(scalar),
            &(DebugType::Vector(part, count) | DebugType::Array(part, count)) => {
                count * self.sum(part, measure)
            }
            DebugType::Struct(_, fields) => fields.iter().map(|field| self.sum(field.ty, measure)).sum(),
        }
    }

    /// The indices that lead from a type to one of its components.
    pub fn path(&self, mut ty: u32, mut component: u32) -> Vec<u32> {
        let (components, mut path) = (|ty| self.sum(ty, |_| 1), Vec::new());
        loop {
            match &self.types[ty as usize] {
                DebugType::Scalar(..) => return path,
                &(DebugType::Vector(part, _) | DebugType::Array(part, _)) => {
                    let each = components(part).max(1);
                    path.push(component / each);
                    (ty, component) = (part, component % each);
                }
                DebugType::Struct(_, fields) => {
                    let is_past = |field: &DebugField| {
                        component.checked_sub(components(field.ty)).map(|rest| component = rest).is_some()
                    };
                    let Some(index) = fields.iter().map(is_past).position(|is_past| !is_past) else {
                        return path;
                    };
                    path.push(index as u32);
                    ty = fields[index].ty;
                }
            }
        }
    }
}
