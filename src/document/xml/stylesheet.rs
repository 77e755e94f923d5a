//! A compiled stylesheet, on the processor that its XSLT version needs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use url::Url;

use super::native::{self, Access};
use super::saxon::{Language, Program};
use super::{Document, Error, ErrorKind, Node, Output};
use crate::document::Sandbox;

const XSL: &str = "http://www.w3.org/1999/XSL/Transform";

/// Cheap to clone. Any number of threads may use one at the same time.
#[derive(Debug, Clone)]
pub struct Stylesheet {
    processor: Processor,
    files: Arc<[PathBuf]>,
}

#[derive(Debug, Clone)]
enum Processor {
    Libxslt(Arc<native::Xslt>),
    Saxon(Arc<Program>),
}

impl Stylesheet {
    pub fn from_file(file: &Path, sandbox: &Sandbox) -> Result<Self, Error> {
        let (sandbox, url) = sandbox.starting_at(file)?;
        Self::compile(&url, Access::to(sandbox))
    }

    /// From text that is part of the program. It can read no file.
    pub fn embedded(text: &str) -> Result<Self, Error> {
        let url = Url::parse("embedded:/stylesheet").expect("a valid URL");
        Self::compile(&url, Access::default().with_text(url.as_str(), text.to_owned()))
    }

    fn compile(url: &Url, mut access: Access) -> Result<Self, Error> {
        let mut modules = Modules::default();
        modules.visit(url, &mut access)?;
        let processor = if modules.need_saxon {
            Processor::Saxon(Arc::new(Program::compile(Language::Xslt, url.as_str(), &[], access)?))
        } else if let Some(error) = modules.not_version_1 {
            return Err(error);
        } else {
            Processor::Libxslt(Arc::new(native::Xslt::compile(url.as_str(), access)?))
        };
        Ok(Self { processor, files: modules.files.into() })
    }

    /// The stylesheet's own file, and those that it imports or includes.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// False for XSLT 2.0 and 3.0, which run in a child process.
    pub fn is_in_process(&self) -> bool {
        matches!(self.processor, Processor::Libxslt(_))
    }

    /// Parameters are strings, never expressions. The input is borrowed mutably because libxslt keeps notes in
    /// its nodes; its content does not change.
    pub fn transform(&self, input: &mut Document, params: &[(&str, &str)]) -> Result<Output, Error> {
        match &self.processor {
            Processor::Libxslt(xslt) => xslt.transform(input, params),
            Processor::Saxon(program) => program.transform(input, params),
        }
    }
}

/// A walk through a stylesheet's imports and includes.
#[derive(Default)]
struct Modules {
    seen: Vec<Url>,
    files: Vec<PathBuf>,
    need_saxon: bool,
    /// The first element that XSLT 1.0 lacks. libxslt would leave it out of the result, and go on.
    not_version_1: Option<Error>,
}

impl Modules {
    /// Links to folders could otherwise make new names without end.
    const MOST: usize = 500;

    fn visit(&mut self, url: &Url, access: &mut Access) -> Result<(), Error> {
        if self.seen.contains(url) {
            return Ok(());
        }
        if self.seen.len() == Self::MOST {
            return Err(Error::new(ErrorKind::Limit, format!("more than {} files are imported", Self::MOST)));
        }
        self.seen.push(url.clone());
        let module = native::load(url.as_str(), access, &mut self.files)?;
        self.need_saxon |= module.top().descendants().any(asks_for_version_2);
        if let Some(element) = module.top().descendants().find(|&element| is_unknown_to_version_1(element)) {
            let cause =
                format!("XSLT 1.0 has no `xsl:{}`; correct the name, or raise `version`", element.name());
            let error = Error::new(ErrorKind::Syntax, cause).referred_from(url, element.line());
            self.not_version_1.get_or_insert(error);
        }
        let is_link = |child: &Node| child.is(XSL, "import") || child.is(XSL, "include");
        for link in module.root().children().filter(is_link) {
            let href = link.attribute("href").unwrap_or_default();
            let Ok(target) = url.join(&href) else { continue };
            self.visit(&target, access).map_err(|error| error.referred_from(url, link.line()))?;
        }
        Ok(())
    }
}

fn is_unknown_to_version_1(element: Node) -> bool {
    const NAMES: &str = "apply-imports apply-templates attribute attribute-set call-template choose comment copy \
        copy-of decimal-format document element fallback for-each if import include key message namespace-alias \
        number otherwise output param preserve-space processing-instruction sort strip-space stylesheet template \
        text transform value-of variable when with-param";
    element.namespace() == Some(XSL)
        && !NAMES.split(' ').any(|name| name == element.name())
        && element.child("fallback").is_none()
}

fn asks_for_version_2(element: Node) -> bool {
    // On `xsl:output`, `version` is that of the XML or HTML to write.
    let version = match element.namespace() {
        Some(XSL) if element.name() != "output" => element.attribute("version"),
        _ => element.attribute_in(XSL, "version"),
    };
    version.and_then(|version| version.trim().parse::<f64>().ok()).is_some_and(|version| version >= 2.0)
}
