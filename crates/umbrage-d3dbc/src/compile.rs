//! From VSIR as a front end gives it to byte code that fits its profile.

use umbrage_base::{Diagnostic, Profile, codes};
use umbrage_vsir::{Flags, Goal, Pass, Program, ops};

use crate::TableOrigin;
use crate::passes::{Preshader, on_floats, split_preshader};

/// The arms of more branches than this, flattened inside each other, may not fit in the registers.
const FEW_BRANCHES: usize = 4;

/// Compiles programs for one profile of models 1 to 3, or of level 9.
pub struct D3dbcCompiler<'a> {
    /// What the code must fit.
    pub profile: Profile,
    /// How to optimise. What the profile's instructions can do is filled in here.
    pub goal: Goal,
    /// What the constant table is to say of the compiler.
    pub origin: TableOrigin<'a>,
    /// Sees the program after each pass, with the name of that.
    pub observe: &'a mut dyn FnMut(&'static str, &Program),
}

impl D3dbcCompiler<'_> {
    /// The byte code of a program, or for a level 9 profile its chunk.
    pub fn compile(&mut self, mut program: Program) -> Result<Vec<u8>, Diagnostic> {
        on_floats(&mut program, Some(self.profile))?;
        (self.observe)("on-floats", &program);
        self.fit(program)
    }

    /// The same, with the arithmetic on uniforms left to a preshader. Gives `None` if that is no help.
    pub(crate) fn compile_with_preshader(&mut self, mut program: Program) -> Option<(Vec<u8>, Preshader)> {
        on_floats(&mut program, Some(self.profile)).ok()?;
        let goal = Goal { flow_control: self.goal.flow_control, ..Goal::default() };
        [Pass::Flatten, Pass::RemoveDead].into_iter().for_each(|pass| pass.run(&mut program, &goal));
        let preshader = split_preshader(&mut program)?;
        (self.observe)("split-preshader", &program);
        Some((self.fit(program).ok()?, preshader))
    }

    /// If the registers run out, tries again with nested branches as one chain of selects.
    fn fit(&mut self, program: Program) -> Result<Vec<u8>, Diagnostic> {
        let spare = (program.functions[0].having(ops![If]).count() > FEW_BRANCHES).then(|| program.clone());
        match (self.optimise_and_write(program), spare) {
            (Err(fault), Some(mut program)) if fault.code == codes::TOO_MANY_TEMPORARIES => {
                let function = &mut program.functions[0];
                let mut branches = function.search(ops![If]);
                while let Some(position) = branches.next_in(function) {
                    if function.insts()[position].flags.is_empty() {
                        function.set_flags(position, Flags::FLATTEN);
                    }
                }
                for pass in [Pass::Flatten, Pass::RemoveDead, Pass::ChainSelects, Pass::RemoveDead] {
                    pass.run(&mut program, &Goal::default());
                    (self.observe)(pass.name(), &program);
                }
                self.optimise_and_write(program).map_err(|_| fault)
            }
            (outcome, _) => outcome,
        }
    }

    fn optimise_and_write(&mut self, mut program: Program) -> Result<Vec<u8>, Diagnostic> {
        let few_swizzles = !self.profile.has_any_swizzle();
        let goal =
            Goal { byte_code: true, bit_fields: false, scalar_functions: true, few_swizzles, ..self.goal };
        umbrage_vsir::optimise(&mut program, &goal, &mut |pass, program| {
            (self.observe)(pass.name(), program)
        });
        crate::write(&program, self.profile, self.origin)
    }
}
