//! Chooses a job by the name of a profile.

use umbrage_base::{Diagnostic, Span, codes};
use umbrage_hlsl::{IncludeResolver, Source};

use crate::{Compilation, Options, compile};

/// Compiles for a profile as FXC's `/T` spells it, which takes the place of the options' own. Beside shaders' profiles,
/// these are those of effects, `tx_1_0`, `rootsig_1_0` and `rootsig_1_1`.
pub fn compile_for<'a>(
    profile: &str,
    source: Source<'a>,
    options: &Options,
    includes: &mut dyn IncludeResolver<'a>,
) -> Compilation<'a> {
    let error = match (profile.parse(), crate::RootSignatureVersion::from_profile(profile)) {
        (Ok(profile), _) => return compile(source, &Options { profile, ..options.clone() }, includes),
        (_, Some(root_signature_version)) => {
            return crate::compile_root_signature(
                source,
                &Options { root_signature_version, ..options.clone() },
                includes,
            );
        }
        _ if let Some(profile) = umbrage_fx::Profile::from_name(profile) => {
            return crate::compile_effect(profile, source, options, includes);
        }
        _ if profile == umbrage_fx::expression::TextureShader::PROFILE => {
            return crate::texture_shader::compile(source, options, includes);
        }

        (Err(unknown), _) => {
            Diagnostic::error(codes::UNKNOWN_PROFILE, Span::NONE, crate::UnknownProfile::to_string(&unknown))
        }
    };
    Compilation::refused(error)
}
