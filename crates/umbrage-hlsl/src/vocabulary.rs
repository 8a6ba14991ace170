//! The spellings that HLSL gives a meaning. Every program's names start as a copy of these, so a table by name
//! answers what would otherwise take a search by text.

use std::sync::LazyLock;

use umbrage_base::{Handle, Name, Names};
use umbrage_hlsl_ir::{Intrinsic, Method, Numeric, ObjectKind};

use crate::builtin_types;
use crate::keywords::{KEYWORDS_BY_RULE, keywords};

pub(crate) struct Vocabulary {
    pub(crate) names: Names,
    built_ins: Vec<BuiltIn>,
    objects: Vec<ObjectKind>,
}

/// What a name stands for where no declaration hides it.
#[derive(Clone, Copy, Default)]
pub(crate) struct BuiltIn {
    pub(crate) intrinsic: Option<Intrinsic>,
    pub(crate) method: Option<Method>,
    pub(crate) numeric: Option<Numeric>,
    object: Option<u8>,
}

/// The names of a usual program, and those here.
pub(crate) const USUAL_NAMES: usize = 1360;

pub(crate) static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    let mut all = Vocabulary {
        names: Names::with_capacity(USUAL_NAMES),
        built_ins: Vec::with_capacity(USUAL_NAMES),
        objects: Vec::new(),
    };
    // The spelling of markers and punctuation.
    all.add("");

    Method::ALL.iter().for_each(|&it| all.add(it.name()).method = Some(it));
    Intrinsic::ALL
        .iter()
        .filter(|it| !it.is_of_pipelines() && !it.is_of_nodes())
        .for_each(|&it| all.add(it.name()).intrinsic = Some(it));
    builtin_types::each_spelling(&mut |word| {
        if let Some(numeric) = builtin_types::numeric(word) {
            all.add(word).numeric = Some(numeric);
        } else if let Some(kind) = builtin_types::object(word) {
            all.add(word).object = all.objects.len().try_into().ok();
            all.objects.push(kind);
        }
    });

    keywords().for_each(|(word, _)| _ = all.add(word));
    KEYWORDS_BY_RULE.iter().for_each(|row| _ = all.add(row.0));
    all
});

impl Vocabulary {
    fn add(&mut self, spelling: &str) -> &mut BuiltIn {
        let name = self.names.intern(spelling);
        self.built_ins.resize(self.names.len(), BuiltIn::default());
        &mut self.built_ins[name.index()]
    }

    pub(crate) fn built_in(&self, name: Name) -> BuiltIn {
        self.built_ins.get(name.index()).copied().unwrap_or_default()
    }

    pub(crate) fn object(&self, name: Name) -> Option<ObjectKind> {
        self.built_in(name).object.map(|index| self.objects[usize::from(index)])
    }
}
