//! The attribute that holds an element's expression. It is compiled here, so that `check` finds its mistakes.

use crate::config::element::Element;
use crate::config::problem::{Code, alternatives};
use crate::document::query::{Language, Query};

impl Element<'_> {
    /// From `jq`, `jsonpath`, `xpath` or `xquery`, if the element has one of them.
    pub fn query(&self) -> Option<Query> {
        let query =
            self.query_among(&[Language::Jq, Language::JsonPath, Language::XPath, Language::XQuery])?;
        if query.instructions().redirect.is_some() {
            self.bad_value("jq", "only <extract> writes a file; remove the instruction");
        }
        Some(query)
    }

    pub(super) fn query_among(&self, languages: &[Language]) -> Option<Query> {
        let given: Vec<_> = languages.iter().copied().filter(|language| self.has(language.name())).collect();
        match given[..] {
            [] => None,
            [language] => self.expression(language.name(), language),
            _ => {
                let names = alternatives(given.iter().map(|language| language.name()));
                self.error(
                    Code::Conflict,
                    format!("<{}> takes only one of {names}; remove the others", self.name()),
                );
                None
            }
        }
    }

    pub fn expression(&self, name: &'static str, language: Language) -> Option<Query> {
        self.compile(name, language, self.text(name)?)
    }

    /// `text` stands for the attribute `name`. The prefixes that are declared at this element hold in it.
    pub fn compile(&self, name: &str, language: Language, text: &str) -> Option<Query> {
        if language == Language::Groovy && !self.context().allow.groovy {
            let text =
                "a Groovy script can do all that the gateway can; add <allow groovy=\"yes\"/> to <config>";
            self.error(Code::NotAllowed, text);
            return None;
        }
        let mut namespaces = self.node().namespaces();
        namespaces.retain(|(prefix, _)| !prefix.is_empty());
        let query = Query::compile_in(language, text, &namespaces, &self.context().sandbox);
        query.map_err(|error| self.bad_value(name, error)).ok()
    }
}
