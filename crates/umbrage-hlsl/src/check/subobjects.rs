//! The parts of a Direct3D state object that a library declares, such as hit groups and root signatures.

use umbrage_base::codes;
use umbrage_interface::{RootSignature, Subobject, SubobjectContents};

use super::TypeChecker;
use crate::ast::{self, Declarator};
use crate::builtin_types::SUBOBJECTS;

impl TypeChecker<'_> {
    pub(super) fn subobject(&mut self, kind: &str, declarator: &Declarator) {
        let (word, name) = (declarator.word, self.text(declarator.word.name).to_owned());
        let contents = match declarator.initialiser.map(|value| self.ast[value].kind) {
            Some(ast::ExprKind::Braces(parts)) if declarator.dimensions.is_empty() => {
                self.subobject_contents(kind, &self.ast[parts])
            }
            _ => None,
        };
        match contents {
            _ if self.module.subobjects.iter().any(|earlier| earlier.name == name) => {
                self.misdeclared(codes::REDEFINITION, word, "is already the name of a subobject");
            }
            Some(contents) => self.module.subobjects.push(Subobject { name, contents }),
            None => {
                let form = SUBOBJECTS.iter().find(|row| row.0 == kind).map_or("", |row| row.1);
                self.misdeclared(
                    codes::MISSING_INITIALISER,
                    word,
                    &format!("is a `{kind}`, so it needs `= {form}`"),
                );
            }
        }
    }

    fn subobject_contents(&mut self, kind: &str, parts: &[ast::ExprId]) -> Option<SubobjectContents> {
        use SubobjectContents::*;
        Some(match (kind, parts) {
            ("StateObjectConfig", &[flags]) => StateObjectConfig(self.constant_u32(flags)?),
            ("GlobalRootSignature", &[text]) => GlobalRootSignature(self.root_signature(text)?),
            ("LocalRootSignature", &[text]) => LocalRootSignature(self.root_signature(text)?),
            ("SubobjectToExportsAssociation", &[subobject, exports]) => SubobjectToExportsAssociation {
                subobject: self.constant_string(subobject)?,
                exports: self
                    .constant_string(exports)?
                    .split(';')
                    .filter(|it| !it.is_empty())
                    .map(Into::into)
                    .collect(),
            },
            ("RaytracingShaderConfig", &[payload, attributes]) => RaytracingShaderConfig {
                max_payload_size: self.constant_u32(payload)?,
                max_attribute_size: self.constant_u32(attributes)?,
            },
            ("RaytracingPipelineConfig", &[depth]) => {
                RaytracingPipelineConfig { max_recursion_depth: self.constant_u32(depth)?, flags: None }
            }
            ("RaytracingPipelineConfig1", &[depth, flags]) => RaytracingPipelineConfig {
                max_recursion_depth: self.constant_u32(depth)?,
                flags: Some(self.constant_u32(flags)?),
            },
            ("TriangleHitGroup", &[any_hit, closest_hit])
            | ("ProceduralPrimitiveHitGroup", &[any_hit, closest_hit, _]) => HitGroup {
                any_hit: self.constant_string(any_hit)?,
                closest_hit: self.constant_string(closest_hit)?,
                intersection: parts
                    .get(2)
                    .map_or(Some(None), |&name| self.constant_string(name).map(Some))?,
            },
            _ => return None,
        })
    }

    fn root_signature(&mut self, written: ast::ExprId) -> Option<RootSignature> {
        Some(RootSignature {
            text: self.constant_string(written)?,
            span: self.ast[written].span,
            bytes: Vec::new(),
        })
    }
}
