//! The attributes of structs, and the qualifiers that say which stages use each member of a ray's payload.

use umbrage_base::{List, codes};
use umbrage_hlsl_ir::StructId;
use umbrage_interface::PayloadAccess;

use super::TypeChecker;
use crate::ast::{Attribute, Location};

impl TypeChecker<'_> {
    pub(super) fn struct_attributes(&mut self, id: StructId, attributes: List<Attribute>) {
        for &attribute in &self.ast[attributes] {
            match &self.attribute_name(attribute)[..] {
                "raypayload" if self.options.payload_qualifiers => {
                    self.module.payload_access.push((id, Vec::new()))
                }
                "raypayload" => {}
                "nodetrackrwinputsharing" => self.structs[id].tracks_sharing = true,
                _ => self.ignore(attribute),
            }
        }
    }

    /// Notes the qualifiers of a struct's next field. One with none, such as another payload, is open to all stages.
    pub(super) fn payload_access(&mut self, owner: StructId, locations: List<Location>) {
        let mut access = None;
        for location in &self.ast[locations] {
            let Location::Access(word, stages) = *location else { continue };
            let found = access.get_or_insert(PayloadAccess::empty());
            for stage in &self.ast[stages] {
                let name = format!("{}_{}", self.text(word.name), self.text(stage.name)).to_uppercase();
                match PayloadAccess::from_name(&name) {
                    Some(flag) => *found |= flag,
                    None => {
                        let message = "expected `read` or `write`, with any of `caller`, `anyhit`, `closesthit` and `miss`";
                        self.error(codes::SYNTAX, stage.span, message);
                    }
                }
            }
        }
        if let Some((_, fields)) = self.module.payload_access.iter_mut().rfind(|known| known.0 == owner) {
            fields.push(access.unwrap_or(PayloadAccess::all()));
        }
    }
}
