//! Transform feedback. Each capture has a variable of its own, since it may be a part of an element or of a built-in.

use spirv::{Capability, Decoration, ExecutionMode, StorageClass};
use umbrage_interface::{Element, WhichSignature};

use crate::Capture;
use crate::emitter::SpirvEmitter;
use crate::module::{Id, SpirvScalar};
use crate::values::SpirvLane;

fn captures(capture: &Capture, element: &Element) -> bool {
    (capture.stream, capture.index) == (element.stream, element.index)
        && capture.semantic.eq_ignore_ascii_case(&element.semantic)
}

impl SpirvEmitter<'_> {
    /// Gives the variable of each capture.
    pub(crate) fn declare_captures(&mut self) -> Vec<Id> {
        let (options, outputs) = (self.options, self.elements(WhichSignature::Output));
        let mut variables = Vec::new();
        // They follow the locations of all streams, four components in each.
        let (mut location, mut component) =
            (self.program.interface.location_count(WhichSignature::Output, 4), 0);
        for (position, capture) in options.captures.iter().enumerate() {
            let width = capture.components.len();
            let fits = |element: &Element| {
                captures(capture, element) && width > 0 && capture.components.end <= element.width()
            };
            if !outputs.iter().any(fits) {
                self.reject(format!(
                    "the shader has no such components of `{}{}` to capture",
                    capture.semantic, capture.index
                ));
                return Vec::new();
            }
            if component + width > 4
                || position > 0 && options.captures[position - 1].stream != capture.stream
            {
                (location, component) = (location + 1, 0);
            }
            let ty = self.module.ty(SpirvScalar::Uint, width);
            let variable = self.module.variable(StorageClass::Output, ty);
            let decorations = [
                (Decoration::Location, location),
                (Decoration::Component, component as u32),
                (Decoration::XfbBuffer, capture.buffer),
                (Decoration::XfbStride, capture.stride),
                (Decoration::Offset, capture.offset),
            ];
            decorations
                .into_iter()
                .for_each(|(decoration, value)| self.module.decorate(variable, decoration, Some(value)));
            self.decorate_stream(variable, capture.stream);
            component += width;
            variables.push(variable);
        }
        variables
    }

    pub(crate) fn feedback_mode(&mut self) {
        if !self.options.captures.is_empty() {
            self.module.capability(Capability::TransformFeedback);
            self.module.mode(ExecutionMode::Xfb, &[]);
        }
    }

    /// Copies lanes that are being stored to an output.
    pub(crate) fn capture(&mut self, element: &Element, number: SpirvScalar, lanes: &[Option<SpirvLane>; 4]) {
        for (position, capture) in
            self.options.captures.iter().enumerate().filter(|it| captures(it.1, element))
        {
            let Some(&variable) = self.captures.get(position) else { return };
            let words = lanes.map(|lane| {
                let lane = lane?;
                Some(SpirvLane {
                    id: self.module.cast(lane.id, number, SpirvScalar::Uint, lane.width.into()),
                    ..lane
                })
            });
            self.store_lanes(
                StorageClass::Output,
                SpirvScalar::Uint,
                &[variable],
                &words[capture.components.clone()],
            );
        }
    }
}
