//! The compilers that a sweep compares with, and the types and profiles that it asks each about.

use umbrage_base::{Model, Profile, Stage};

use super::known::{self, Known};

pub(super) struct Oracle {
    pub tool: &'static str,
    /// Of the cases that do not vary the profile.
    model: Model,
    scalars: &'static str,
    /// Each model, and each stage.
    profiles: &'static str,
    pub known: &'static [Known],
}

impl Oracle {
    pub(super) const FXC: Self = Self {
        tool: "fxc",
        model: Model::V5_0,
        scalars: "bool int uint half float double min16float min16int min16uint",
        profiles: "ps_4_0 ps_4_1 ps_5_0 ps_5_1 vs_4_0 vs_5_0 gs_4_1 hs_5_0 ds_5_0 cs_4_0 cs_5_0",
        known: known::FXC,
    };

    pub(super) const DXC: Self = Self {
        tool: "dxc",
        model: Model::V6_8,
        scalars: "bool int uint half float double float16_t int16_t uint16_t int64_t uint64_t",
        profiles: "ps_6_0 ps_6_6 vs_6_8 cs_6_5 cs_6_8",
        known: known::DXC,
    };

    /// Whether it has what came with a model, if not with one of FXC's.
    pub(super) fn has(&self, since: Option<Model>) -> bool {
        since.is_none_or(|since| since <= self.model)
    }

    pub(super) fn profile(&self, stage: Stage) -> Profile {
        Profile { stage, model: self.model }
    }

    pub(super) fn scalars(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.scalars.split(' ')
    }

    pub(super) fn profiles(&self) -> impl Iterator<Item = Profile> + use<> {
        self.profiles.split(' ').filter_map(|name| name.parse().ok())
    }
}
