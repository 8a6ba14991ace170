//! Where a host has no buffers and no packed signatures, a [`RegisterModel`] says what registers a shader takes.

use umbrage_base::{Diagnostic, Span};
use umbrage_interface::{self as interface, ConstantRegisters, Element, Interface, Resource};
use umbrage_vsir::Program;

use crate::layout::{Layout, ROW_BYTES};
use crate::resources::{BufferMember, UniformObject, default_bytes, reflect_variable};
use crate::{ExprId, Hint, Modifiers, Module, Options, Scalar, VariableId};

/// What lowering asks when the language has [`Rule::ConstantRegisters`](umbrage_base::Rule::ConstantRegisters).
/// `umbrage_d3dbc::hlsl::Direct3d9` gives the answers of models 1 to 3.
pub trait RegisterModel: std::fmt::Debug + Sync {
    /// Fills in the signatures. Gives, for each row, the position of its element there.
    fn place_varyings(
        &self,
        rows: &mut dyn Iterator<Item = VaryingRow>,
        interface: &mut Interface,
    ) -> Result<Vec<u32>, Diagnostic>;

    /// The registers from which the host steers a construct that tests one word of the uniforms, if it does.
    fn steering(&self, uniforms: &Uniforms, word: u32, construct: Steered) -> Option<ConstantRegisters>;

    /// The last row of the uniforms that is sure to stay as far from `row` as it is, if that is read with an index.
    fn last_indexed_row(&self, uniforms: &Uniforms, row: u32) -> u32;

    /// Gives registers to what a program uses, and rewrites its loads. Gives the resources in use, in their new order.
    fn bind(
        &self,
        uniforms: &Uniforms,
        resources: &mut [UnboundResource],
        program: &mut Program,
    ) -> Result<Vec<usize>, Diagnostic>;
}

/// One row of an input or output variable.
#[derive(Debug)]
pub struct VaryingRow {
    /// Its semantic as the source spells it, its type and its lanes, with no register yet.
    pub element: Element,
    /// Whether the shader writes it.
    pub is_output: bool,
    /// Those of its declaration.
    pub modifiers: Modifiers,
    /// Its declaration.
    pub span: Span,
}

/// A construct that a uniform may steer.
#[derive(Clone, Copy)]
pub enum Steered<'a> {
    /// An `if`.
    Branch {
        /// Its attribute.
        hint: Hint,
        /// Its condition, as written.
        condition: ExprId,
        /// Finds whether an arm has more than arithmetic.
        is_costly: &'a dyn Fn() -> bool,
    },
    /// A loop that counts from 0 up to the uniform.
    Loop,
}

/// A resource that the entry point reaches, before it has a register.
#[derive(Debug)]
pub struct UnboundResource {
    /// All but its register.
    pub resource: Resource,
    /// What in the source it stands for.
    pub source: ResourceSource,
}

/// What in the source a resource stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceSource {
    /// A texture, a sampler or another object.
    Object(UniformObject),
    /// The texture that goes with this sampler in `tex2D` and its kin.
    Combined(UniformObject),
    /// Either half of a texture and a sampler that are used together.
    Pair {
        /// The texture.
        texture: UniformObject,
        /// The sampler.
        sampler: UniformObject,
    },
    /// A buffer of uniforms, or a set of registers.
    Uniforms,
}

/// A shader's uniforms. Until they have registers, they lie one after another in rows of 16 bytes.
pub struct Uniforms<'a> {
    /// The module that declares them.
    pub module: &'a Module,
    /// What it is lowered for.
    pub options: &'a Options,
    /// The globals, and then the parameters.
    pub variables: &'a [VariableId],
    /// The entry point's uniform parameters.
    pub parameters: &'a [VariableId],
    pub(crate) members: &'a [BufferMember],
}

impl Uniforms<'_> {
    /// The variable that has a row, and the row in it.
    pub fn at_row(&self, row: u32) -> (VariableId, u32) {
        let after = self.members.partition_point(|member| member.offset / ROW_BYTES <= row);
        let member = self.members[after.max(1) - 1];
        (member.variable, row - member.offset / ROW_BYTES)
    }

    /// A variable as reflection shows it in `c` registers, with its default.
    pub fn reflect(&self, variable: VariableId) -> interface::Variable {
        let (module, declared) = (self.module, &self.module.variables[variable]);
        let name = &module.names[declared.name];
        let whole = reflect_variable(module, name, declared.ty, declared.alias, Layout::Registers);
        let default =
            default_bytes(module, declared, whole.size.next_multiple_of(ROW_BYTES), Layout::Registers);
        interface::Variable { default, ..whole }
    }
}

impl crate::Literal {
    /// Its bits, once it is converted to a type.
    pub fn bits_as(self, scalar: Scalar) -> u64 {
        crate::values::constant(self, scalar)
    }
}
