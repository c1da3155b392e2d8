//! Gathers the version, capabilities and extensions that a module uses, and checks each against a target.
//!
//! Where there is a choice, what is already declared wins, and then the core of a version over an extension.

use std::fmt::Display;

use spvlower_ir::DiagnosticKind;

use crate::grammar::{Kind, Needs};
use crate::target::{Capabilities, needs_of};
use crate::{Capability, Target, Vce, Version};

/// On failure, a sentence that names what the target lacks.
pub(crate) type Granted = Result<(), String>;

/// What a module has been seen to need so far.
pub(crate) struct Requirements {
    pub target: Target,
    version: Version,
    declared: Vec<Capability>,
    /// The declared capabilities, and those that they imply.
    enabled: Capabilities,
    extensions: Vec<&'static str>,
    /// What the target was last found to lack.
    pub lacking: Option<DiagnosticKind>,
}

fn either(names: impl Iterator<Item = impl Display>) -> String {
    names.map(|name| name.to_string()).collect::<Vec<_>>().join(" or ")
}

fn spell(capability: Capability) -> impl Display {
    Kind::Capability.spell(capability as u32)
}

impl Requirements {
    pub fn new(target: &Target) -> Self {
        let (declared, extensions) = (Vec::new(), Vec::new());
        Requirements {
            target: target.clone(),
            version: Version::V1_0,
            declared,
            enabled: Capabilities::NONE,
            extensions,
            lacking: None,
        }
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.enabled.has(capability)
    }

    /// Adds what the grammar asks for the instruction or the enumerant called `what`.
    pub fn add(&mut self, needs: &Needs, what: &dyn Display) -> Granted {
        self.any_capability(needs.capabilities(), what)?;
        if let Some(last) = needs.last_version().filter(|&last| last < self.version) {
            return Err(format!(
                "{what} was removed after SPIR-V {last}, but the module needs {}",
                self.version
            ));
        }
        // An extension may be named by the capability alone.
        let comes_with_capability = needs.extensions().next().is_none()
            && needs.capabilities().any(|each| {
                self.has(each) && needs_of(each).extensions().any(|name| self.extensions.contains(&name))
            });
        if comes_with_capability { Ok(()) } else { self.version_or_extension(needs, what) }
    }

    pub fn capability(&mut self, capability: Capability, what: &dyn Display) -> Granted {
        self.any_capability([capability].into_iter(), what)
    }

    fn any_capability(
        &mut self,
        choices: impl Iterator<Item = Capability> + Clone,
        what: &dyn Display,
    ) -> Granted {
        if choices.clone().next().is_none() || choices.clone().any(|each| self.has(each)) {
            return Ok(());
        }
        let Some(chosen) = choices.clone().find(|&each| self.target.has(each)) else {
            self.lacking =
                choices.clone().next().map(|each| DiagnosticKind::MissingCapability(spell(each).to_string()));
            return Err(format!(
                "{what} needs the {} capability, which the target lacks",
                either(choices.map(spell))
            ));
        };
        self.version_or_extension(needs_of(chosen), &format_args!("the {} capability", spell(chosen)))?;
        self.declared.push(chosen);
        self.enabled.insert(chosen);
        Ok(())
    }

    pub fn version(&mut self, version: Version, what: &dyn Display) -> Granted {
        if version > self.target.version() {
            return Err(format!(
                "{what} needs SPIR-V {version}, but the target has {}",
                self.target.version()
            ));
        }
        self.version = self.version.max(version);
        Ok(())
    }

    fn version_or_extension(&mut self, needs: &Needs, what: &dyn Display) -> Granted {
        match needs.version() {
            Some(version) if version <= self.target.version() || needs.extensions().next().is_none() => {
                self.version(version, what)
            }
            _ => self.any_extension(needs.extensions(), what),
        }
    }

    pub fn any_extension(
        &mut self,
        choices: impl Iterator<Item = &'static str> + Clone,
        what: &dyn Display,
    ) -> Granted {
        if choices.clone().next().is_none() || choices.clone().any(|name| self.extensions.contains(&name)) {
            return Ok(());
        }
        let absorbed = choices.clone().filter_map(Version::absorbing).min();
        if let Some(version) = absorbed.filter(|&version| version <= self.target.version()) {
            return self.version(version, what);
        }
        let Some(chosen) = choices.clone().find(|name| self.target.lists_extension(name)) else {
            self.lacking = choices.clone().next().map(|name| DiagnosticKind::MissingExtension(name.into()));
            return Err(format!("{what} needs the extension {}, which the target lacks", either(choices)));
        };
        self.extensions.push(chosen);
        Ok(())
    }

    /// Lists each capability that no other implies, in order of value.
    pub fn finish(mut self) -> Vce {
        let mut implied = Capabilities::NONE;
        for &capability in &self.declared {
            needs_of(capability).capabilities().for_each(|each| implied.insert(each));
        }
        // Readers of a binary look for these two, whatever implies them.
        let is_basic = |each| matches!(each, Capability::Shader | Capability::Kernel);
        self.declared.retain(|&each| is_basic(each) || !implied.has(each));
        self.declared.sort_by_key(|&each| each as u32);
        self.extensions.sort_unstable();
        let extensions = self.extensions.into_iter().map(String::from).collect();
        Vce { version: self.version, capabilities: self.declared, extensions }
    }
}
