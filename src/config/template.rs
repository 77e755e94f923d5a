//! Attributes and text in which `${name}` is filled when a step runs.

use super::element::Element;
use super::problem::Code;
use crate::model::template::Template;

impl Element<'_> {
    /// Spaces are kept. An empty attribute counts as absent.
    pub fn template(&self, name: &'static str) -> Option<Template> {
        let text = self.raw(name).filter(|text| !text.is_empty())?;
        Template::parse(text).map_err(|error| self.bad_value(name, error)).ok()
    }

    /// One that neither listings nor problems show, unless it only names a value.
    pub fn secret_template(&self, name: &'static str) -> Option<Template> {
        let written = self.raw(name).filter(|text| !text.is_empty())?;
        let is_name = written.rfind("${") == Some(0) && written.ends_with('}');
        if !is_name {
            self.conceal(written);
        }
        self.template(name)
    }

    /// For text of this element that is not an attribute, such as its content.
    pub fn template_of(&self, text: &str) -> Option<Template> {
        let report = |error| self.error(Code::BadValue, format!("in <{}>, {error}", self.name()));
        Template::parse(text).map_err(report).ok()
    }
}
