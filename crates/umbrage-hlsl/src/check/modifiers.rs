//! Which modifiers each kind of declaration takes, and what they become in the IR.

use umbrage_base::{Rule, codes};
use umbrage_hlsl_ir as ir;
use umbrage_interface::InputPrimitive;

use super::TypeChecker;
use super::types::TYPE_MODIFIERS;
use crate::ast::{Identifier, Modifiers};

/// A kind of declaration, and the modifiers that it takes.
pub(super) struct AllowedModifiers(&'static str, Modifiers);

const fn union<const N: usize>(sets: [Modifiers; N]) -> Modifiers {
    let (mut all, mut at) = (Modifiers::empty(), 0);
    while at < N {
        all = all.union(sets[at]);
        at += 1;
    }
    all
}

use Modifiers as M;
const INTERPOLATION: M =
    union([M::CENTER, M::LINEAR, M::CENTROID, M::SAMPLE, M::NOINTERPOLATION, M::NOPERSPECTIVE]);
const PRIMITIVES: M = union([M::POINT, M::LINE, M::TRIANGLE, M::LINEADJ, M::TRIANGLEADJ]);
const MESH: M = union([M::VERTICES, M::PRIMITIVES, M::INDICES, M::PAYLOAD]);
const COMMON: M = union([TYPE_MODIFIERS, INTERPOLATION, M::PRECISE, M::GLOBALLYCOHERENT]);

pub(super) const GLOBAL: AllowedModifiers = AllowedModifiers(
    "a global variable",
    union([COMMON, M::STATIC, M::UNIFORM, M::EXTERN, M::VOLATILE, M::SHARED, M::GROUPSHARED]),
);
pub(super) const LOCAL: AllowedModifiers =
    AllowedModifiers("a local variable", union([COMMON, M::STATIC, M::VOLATILE]));
pub(super) const PARAMETER: AllowedModifiers = AllowedModifiers(
    "a parameter",
    union([COMMON, PRIMITIVES, MESH, M::IN, M::OUT, M::UNIFORM, M::VOLATILE]),
);
pub(super) const FIELD: AllowedModifiers = AllowedModifiers("a field", COMMON.difference(M::CONST));
pub(super) const FUNCTION: AllowedModifiers = AllowedModifiers(
    "a function",
    union([COMMON, M::STATIC, M::INLINE, M::EXPORT, M::SHARED, M::VOLATILE, M::GROUPSHARED]),
);
pub(super) const TYPEDEF: AllowedModifiers =
    AllowedModifiers("a typedef", union([TYPE_MODIFIERS, M::PRECISE, M::VOLATILE]));
pub(super) const ANNOTATION: AllowedModifiers = AllowedModifiers("an annotation", TYPE_MODIFIERS);

/// FXC's code for each modifier in the wrong place. For the rest it is a syntax error.
const CODES: [(M, u16); 8] = [
    (M::EXTERN, codes::MISPLACED_EXTERN),
    (M::VOLATILE, codes::MISPLACED_VOLATILE),
    (M::GROUPSHARED, codes::MISPLACED_GROUPSHARED),
    (M::CONST, codes::MISPLACED_CONST),
    (M::UNIFORM, codes::MISPLACED_UNIFORM),
    (M::SHARED, codes::MISPLACED_SHARED),
    (M::INLINE, codes::MISPLACED_INLINE),
    (M::EXPORT, codes::MISPLACED_INLINE),
];

/// Modifiers that exclude each other.
const CONFLICTS: [(M, M, u16); 6] = [
    (M::STATIC, M::UNIFORM, codes::MISPLACED_STATIC),
    (M::STATIC, M::EXTERN, codes::MISPLACED_STATIC),
    (M::GROUPSHARED, M::UNIFORM, codes::MISPLACED_GROUPSHARED),
    (M::GROUPSHARED, M::EXTERN, codes::MISPLACED_GROUPSHARED),
    (M::OUT, M::UNIFORM, codes::UNIFORM_OUTPUT),
    (
        M::NOINTERPOLATION,
        union([M::LINEAR, M::CENTROID, M::SAMPLE, M::NOPERSPECTIVE]),
        codes::CONFLICTING_MODIFIERS,
    ),
];

fn keyword(modifiers: Modifiers) -> String {
    modifiers.iter_names().next().map_or_else(String::new, |(name, _)| name.to_ascii_lowercase())
}

impl TypeChecker<'_> {
    pub(super) fn check_modifiers(
        &mut self,
        modifiers: Modifiers,
        rule: &AllowedModifiers,
        word: Identifier,
    ) {
        if modifiers.is_empty() {
            return;
        }
        let is_loose = self.options.has(Rule::LooseDeclarations);
        let modifiers = if is_loose { modifiers - M::REPEATED } else { modifiers };
        let conflict = CONFLICTS
            .iter()
            .filter(|row| !is_loose || row.2 != codes::UNIFORM_OUTPUT || !modifiers.contains(M::IN))
            .find(|(first, rest, _)| modifiers.contains(*first) && modifiers.intersects(*rest));
        let name = self.text(word.name);
        if modifiers.contains(M::REPEATED) {
            self.error(
                codes::CONFLICTING_MODIFIERS,
                word.span,
                format!("`{name}` has the same modifier twice"),
            );
        } else if let Some(wrong) = modifiers.difference(rule.1).iter().next() {
            let code = CODES.iter().find(|row| row.0 == wrong).map_or(codes::SYNTAX, |row| row.1);
            self.error(
                code,
                word.span,
                format!("`{name}` is {}, so it cannot be `{}`", rule.0, keyword(wrong)),
            );
        } else if let Some(&(first, rest, code)) = conflict {
            let message =
                format!("`{name}` cannot be both `{}` and `{}`", keyword(first), keyword(modifiers & rest));
            self.error(code, word.span, message);
        }
    }
}

pub(super) fn lower(modifiers: Modifiers) -> ir::Modifiers {
    const KEPT: [(M, ir::Modifiers); 11] = [
        (M::CONST, ir::Modifiers::CONST),
        (M::IN, ir::Modifiers::IN),
        (M::OUT, ir::Modifiers::OUT),
        (M::UNIFORM, ir::Modifiers::UNIFORM),
        (M::PRECISE, ir::Modifiers::PRECISE),
        (M::GLOBALLYCOHERENT, ir::Modifiers::GLOBALLY_COHERENT),
        (M::LINEAR, ir::Modifiers::LINEAR),
        (M::CENTROID, ir::Modifiers::CENTROID),
        (M::SAMPLE, ir::Modifiers::SAMPLE),
        (M::NOINTERPOLATION, ir::Modifiers::NO_INTERPOLATION),
        (M::NOPERSPECTIVE, ir::Modifiers::NO_PERSPECTIVE),
    ];
    let bits =
        KEPT.into_iter().map(|(written, kept)| if modifiers.contains(written) { kept.bits() } else { 0 });
    ir::Modifiers::from_bits_retain(bits.sum())
}

pub(super) fn primitive(modifiers: Modifiers) -> Option<InputPrimitive> {
    let primitives = modifiers & PRIMITIVES;
    if primitives.is_empty() { None } else { InputPrimitive::from_name(&keyword(primitives)) }
}

pub(super) fn mesh(modifiers: Modifiers) -> Option<ir::MeshParameter> {
    modifiers.intersects(MESH).then(|| ir::MeshParameter::from_name(&keyword(modifiers & MESH)))?
}
