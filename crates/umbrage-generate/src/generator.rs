//! A whole program: its declarations, its functions and its entry point.

use crate::places::{GeneratedVariable, VariableAccess};
use crate::statements::StatementContext;
use crate::types::GeneratedScalar::{Bool, Float, Int, Uint};
use crate::types::{GeneratedType, Vector};

/// Its entry point is `main`. Each statement has a line, and each level of nesting a tab.
#[derive(Clone, Debug)]
pub struct GeneratedShader {
    /// What it is to be compiled for, such as `ps_5_0`.
    pub profile: &'static str,
    /// The HLSL.
    pub source: String,
}

/// The program of a seed, which is the same on every machine.
pub fn generate(seed: u64) -> GeneratedShader {
    generate_among(&["vs_5_0", "vs_5_0", "vs_4_0", "ps_5_0", "ps_4_0", "cs_5_0", "cs_5_0"], seed)
}

/// The same in DXC's HLSL, for a profile of model 6.
pub fn generate_for_dxc(seed: u64) -> GeneratedShader {
    generate_among(&crate::dxc::PROFILES, seed)
}

fn generate_among(profiles: &[&'static str], seed: u64) -> GeneratedShader {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut generator = Generator {
        profile: profiles[random.u32(..profiles.len() as u32) as usize],
        random,
        source: String::new(),
        indent: 0,
        names: 0,
        budget: 0,
        structs: Vec::new(),
        variables: Vec::new(),
        functions: Vec::new(),
    };
    generator.helpers();
    generator.globals();
    for _ in 0..generator.below(3) {
        generator.function();
    }
    generator.entry_point();
    GeneratedShader { profile: generator.profile, source: generator.source }
}

#[derive(Clone)]
pub(crate) struct GeneratedFunction {
    pub name: String,
    pub result: Option<Vector>,
    pub parameters: Vec<(GeneratedType, PassingMode)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PassingMode {
    In,
    Out,
    InOut,
}

pub(crate) struct Generator {
    random: fastrand::Rng,
    pub profile: &'static str,
    source: String,
    indent: usize,
    names: usize,
    /// The statements that the function may still have.
    pub budget: usize,
    structs: Vec<GeneratedType>,
    /// Those in scope, innermost last.
    pub variables: Vec<GeneratedVariable>,
    pub functions: Vec<GeneratedFunction>,
}

impl Generator {
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.random.u32(..bound as u32) as usize
    }

    pub(crate) fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    pub(crate) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub(crate) fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub(crate) fn line(&mut self, text: impl AsRef<str>) {
        self.source.extend(std::iter::repeat_n("\t", self.indent).chain([text.as_ref(), "\n"]));
    }

    /// Writes `body` one level in, and forgets what it declares.
    pub(crate) fn scope(&mut self, head: impl AsRef<str>, body: impl FnOnce(&mut Self), tail: &str) {
        let visible = self.variables.len();
        self.line(format!("{} {{", head.as_ref()));
        self.indent += 1;
        body(self);
        self.indent -= 1;
        self.line(format!("}}{tail}"));
        self.variables.truncate(visible);
    }

    pub(crate) fn vector(&mut self) -> Vector {
        let scalar = self.pick(&[Bool, Int, Int, Uint, Uint, Uint, Float, Float, Float]);
        self.or_sized(scalar).by(self.pick(&[1, 1, 1, 2, 3, 4]))
    }

    pub(crate) fn any_type(&mut self) -> GeneratedType {
        let structs = self.structs.clone();
        match self.below(14) {
            0 | 1 => GeneratedType::from(self.vector()).array(2 + self.below(3)),
            2 | 3 if !structs.is_empty() => self.pick(&structs),
            4 if !structs.is_empty() => structs[0].clone().array(2),
            5 => GeneratedType::Matrix(Float.by(2 + self.below(2)), 2 + self.below(2)),
            _ => self.vector().into(),
        }
    }

    fn globals(&mut self) {
        for number in 0..self.below(3) {
            let fields: Vec<_> = (0..1 + self.below(3))
                .map(|_| Some(self.any_type()).filter(|ty| ty.leaves().len() < 4).unwrap_or(Int.by(1).into()))
                .collect();
            let texts = fields.iter().enumerate().map(|(at, ty)| ty.declare(&format!("f{at}")) + "; ");
            self.line(format!("struct S{number} {{ {}}};", texts.collect::<String>()));
            self.structs.push(GeneratedType::Struct(number, fields.into()));
        }
        let uniforms = [
            GeneratedVariable::new("ku", GeneratedType::from(Uint.by(4)).array(3), VariableAccess::Input),
            GeneratedVariable::new("ki", Int.by(4), VariableAccess::Input),
            GeneratedVariable::new("kf", Float.by(4), VariableAccess::Input),
        ];
        for uniform in uniforms {
            self.line(uniform.ty.declare(&uniform.name) + ";");
            self.variables.push(uniform);
        }
        if self.one_in(3) {
            let table = GeneratedType::from(self.vector()).array(4);
            self.declare("static const ", table, VariableAccess::Constant, Self::constant);
        }
        if self.one_in(2) {
            let ty = self.any_type();
            self.declare("static ", ty, VariableAccess::Static, Self::constant);
        }
        if self.profile.starts_with("cs") {
            self.memory();
        }
    }

    fn memory(&mut self) {
        self.line("struct Item { uint2 f0; float f1; int3 f2; uint f3[2]; };");
        self.line("RWStructuredBuffer<Item> items : register(u0);");
        self.line("RWByteAddressBuffer raw : register(u1);");
        self.line("groupshared uint words[4];");
        let fields = [
            Uint.by(2).into(),
            Float.by(1).into(),
            Int.by(3).into(),
            GeneratedType::from(Uint.by(1)).array(2),
        ];
        self.variables.extend([
            GeneratedVariable::new(
                "items",
                GeneratedType::Struct(usize::MAX, fields.into()).array(3),
                VariableAccess::Memory,
            ),
            GeneratedVariable::new("words", GeneratedType::from(Uint.by(1)).array(4), VariableAccess::Memory),
        ]);
    }

    fn function(&mut self) {
        let result = if self.one_in(3) { Uint.by(1) } else { self.vector() };
        let (name, result) = (self.name("h"), (!self.one_in(5)).then_some(result));
        let parameters: Vec<_> = (0..1 + self.below(3)).map(|_| self.parameter()).collect();
        let (visible, mut texts, mut starts) = (self.variables.len(), Vec::new(), Vec::new());
        for (ty, direction) in &parameters {
            let name = self.name("p");
            texts.push(format!("{}{}", ["", "out ", "inout "][*direction as usize], ty.declare(&name)));
            if let (GeneratedType::Vector(vector), PassingMode::Out) = (ty, direction) {
                starts.push(format!("{name} = {};", self.constant(*vector)));
            }
            self.variables.push(GeneratedVariable::new(&name, ty.clone(), VariableAccess::Local));
        }
        self.budget = 2 + self.below(5);
        let result_name = result.map_or("void".into(), |result| result.to_string());
        let body = |this: &mut Self| {
            starts.iter().for_each(|start| this.line(start));
            this.statements(StatementContext::of_function(result), usize::MAX);
            this.return_statement(result);
        };
        self.scope(format!("{result_name} {name}({})", texts.join(", ")), body, "");
        self.variables.truncate(visible);
        self.functions.push(GeneratedFunction { name, result, parameters });
    }

    /// Many are a `uint`, so that a call can change an index.
    fn parameter(&mut self) -> (GeneratedType, PassingMode) {
        let ty = if self.one_in(3) { Uint.by(1).into() } else { self.any_type() };
        let out = if matches!(ty, GeneratedType::Vector(_)) { PassingMode::Out } else { PassingMode::InOut };
        (ty, self.pick(&[PassingMode::In, PassingMode::In, PassingMode::InOut, PassingMode::InOut, out]))
    }

    fn entry_point(&mut self) {
        let inputs = "float4 vf : F, uint4 vu : U, int4 vi : I";
        let head = match &self.profile[..2] {
            "cs" => "[numthreads(1, 1, 1)] void main()".into(),
            "ps" => format!("void main({inputs}, out float4 of : SV_Target0, out uint4 ou : SV_Target1)"),
            _ => format!("void main({inputs}, out float4 of : SV_Position, out uint4 ou : U)"),
        };
        self.scope(head, Self::entry_body, "");
    }

    fn entry_body(&mut self) {
        let is_compute = self.profile.starts_with("cs");
        if is_compute {
            self.line("float4 of = 0; uint4 ou = 0; words[0] = words[1] = 1; words[2] = words[3] = ku[0].x;");
        } else {
            self.line("of = 0; ou = 0;");
            let inputs = [("vf", Float), ("vu", Uint), ("vi", Int)];
            self.variables.extend(
                inputs
                    .map(|(name, scalar)| GeneratedVariable::new(name, scalar.by(4), VariableAccess::Input)),
            );
        }
        let outputs = [("of", Float), ("ou", Uint)];
        self.variables.extend(
            outputs.map(|(name, scalar)| GeneratedVariable::new(name, scalar.by(4), VariableAccess::Local)),
        );
        self.local_of(Uint.by(1).into());
        for _ in 0..2 + self.below(2) {
            self.local();
        }
        self.budget = 5 + self.below(10);
        self.statements(StatementContext::of_function(None), usize::MAX);
        // What is not folded into an output would be dead.
        for variable in self.variables.clone() {
            if matches!(variable.access, VariableAccess::Local | VariableAccess::Static)
                && !variable.name.starts_with('o')
            {
                self.observe(&variable);
            }
        }
        if is_compute {
            self.line("raw.Store4(64, ou); raw.Store4(80, asuint(of)); raw.Store(96, words[ku[1].x & 3]);");
        }
    }
}
