//! `<input>` and `<output>`: the one description from which come validation, the WSDL and OpenAPI.

use regex::Regex;

use super::value::ValueType;
use crate::document::xml::{Document, Limits, Node, Schema};
use crate::model::contents::Payload;
use crate::model::params::{Param, Params};

pub const XOP: &str = "http://www.w3.org/2004/08/xop/include";

#[derive(Clone, Debug)]
pub struct Contract {
    /// Names the service in its descriptions, and its typed operation. It is a valid XML name.
    pub name: String,
    pub namespace: String,
    pub input: Option<Side>,
    pub output: Option<Side>,
}

impl Contract {
    /// The typed answer begins with the order's id, unless a result of the chain has that name.
    pub fn answers_order_id(&self, has_result: bool) -> bool {
        !has_result || self.output.as_ref().is_none_or(|output| output.field("orderId").is_none())
    }
}

/// What goes in, or what comes out.
#[derive(Clone, Debug)]
pub struct Side {
    pub fields: Vec<Field>,
    pub payload: Option<PayloadRule>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub kind: ValueType,
    pub required: bool,
    pub default: Option<String>,
    pub pattern: Option<Pattern>,
    pub description: Option<String>,
    pub secret: bool,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    /// Anchored at both ends.
    pub whole: Regex,
    pub written: String,
    /// As XML Schema spells it, if it can.
    pub facet: Option<String>,
}

#[derive(Clone, Debug)]
pub struct PayloadRule {
    pub required: bool,
    /// With none, any payload will do.
    pub element: Option<PayloadElement>,
}

#[derive(Clone, Debug)]
pub struct PayloadElement {
    pub name: ElementName,
    pub schema: Schema,
    /// The query under which the service publishes the schema.
    pub query: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ElementName {
    /// Empty for none.
    pub namespace: String,
    pub local: String,
}

impl ElementName {
    pub fn names(&self, element: Node<'_>) -> bool {
        element.is(&self.namespace, &self.local)
    }
}

/// Names the field or line, and never quotes a parameter's value, which may be a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Violation {
    #[error("the parameter `{0}` is not declared; {1}")]
    Undeclared(String, String),
    #[error("the parameter `{0}` is required")]
    Missing(String),
    #[error("the parameter `{0}` must be {1}")]
    Type(String, &'static str),
    #[error("the parameter `{0}` must match the pattern `{1}`")]
    Pattern(String, String),
    #[error("a payload is not declared")]
    UndeclaredPayload,
    #[error("a payload is required")]
    MissingPayload,
    #[error("the payload must be the XML element `{}` in the namespace `{}`", .0.local, .0.namespace)]
    OtherPayload(ElementName),
    #[error("the payload is not valid: {0}")]
    InvalidPayload(String),
}

impl Field {
    /// The value as jobs and callers get it. Forms send an empty field for one that was not filled in.
    pub fn accept(&self, text: &str) -> Result<Option<String>, Violation> {
        if self.kind != ValueType::String && text.trim_ascii().is_empty() {
            return Ok(None);
        }
        let value = self.kind.canonical(text).ok_or_else(|| self.wrong_type())?;
        let written = if self.kind == ValueType::String { text } else { text.trim_ascii() };
        match &self.pattern {
            Some(pattern) if !pattern.whole.is_match(written) => {
                Err(Violation::Pattern(self.name.clone(), pattern.written.clone()))
            }
            _ => Ok(Some(value.into_owned())),
        }
    }

    pub fn wrong_type(&self) -> Violation {
        Violation::Type(self.name.clone(), self.kind.description())
    }

    fn take(&self, params: &Params, is_whole: bool) -> Result<Option<Param>, Violation> {
        let given = params.find(&self.name);
        let value = given.map(|param| self.accept(&param.value)).transpose()?.flatten();
        let secret = self.secret || given.is_some_and(|param| param.secret);
        match value.or_else(|| self.default.clone().filter(|_| is_whole)) {
            Some(value) => Ok(Some(Param { name: self.name.clone(), value, secret })),
            None if self.required && is_whole => Err(Violation::Missing(self.name.clone())),
            None => Ok(None),
        }
    }
}

impl Side {
    /// Like all parameters, these are found in any letter case.
    pub fn field(&self, name: &str) -> Option<&Field> {
        let mut fields = self.fields.iter();
        let exact = fields.clone().find(|field| field.name == name);
        exact.or_else(|| fields.find(|field| field.name.to_lowercase() == name.to_lowercase()))
    }

    pub fn declared(&self, name: &str) -> Result<&Field, Violation> {
        self.field(name).ok_or_else(|| {
            let names: Vec<_> = self.fields.iter().map(|field| format!("`{}`", field.name)).collect();
            let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
            Violation::Undeclared(name.to_owned(), format!("this service takes {known}"))
        })
    }

    pub fn has_secrets(&self) -> bool {
        self.fields.iter().any(|field| field.secret)
    }

    pub fn payload_element(&self) -> Option<&PayloadElement> {
        self.payload.as_ref()?.element.as_ref()
    }

    /// A caller's parameters as the order gets them. Unless they are the whole set, they only change some.
    pub fn accept(&self, params: &Params, is_whole: bool) -> Result<Params, Violation> {
        params.iter().try_for_each(|param| self.declared(&param.name).map(drop))?;
        self.fields.iter().filter_map(|field| field.take(params, is_whole).transpose()).collect()
    }

    pub fn check_payload(&self, payload: Option<&Payload>) -> Result<(), Violation> {
        self.check_presence(payload.is_some())?;
        let (Some(rule), Some(payload)) = (self.payload_element(), payload) else { return Ok(()) };
        let document = Document::parse(&payload.bytes, None, &Limits::WIDEST).ok();
        let document = document.filter(|_| payload.is_xml());
        rule.check(document.ok_or_else(|| Violation::OtherPayload(rule.name.clone()))?.root())
    }

    /// For a payload that still stands in its request, so that a violation has the request's line.
    pub fn check_element(&self, payload: Option<Node<'_>>) -> Result<(), Violation> {
        self.check_presence(payload.is_some())?;
        self.payload_element().zip(payload).map_or(Ok(()), |(rule, element)| rule.check(element))
    }

    fn check_presence(&self, is_present: bool) -> Result<(), Violation> {
        match &self.payload {
            None if is_present => Err(Violation::UndeclaredPayload),
            Some(rule) if rule.required && !is_present => Err(Violation::MissingPayload),
            _ => Ok(()),
        }
    }

    /// Leaves only what is declared and valid, and tells the first way in which that falls short.
    pub fn restrict(
        &self,
        params: &mut Params,
        payload: &mut Option<Payload>,
        is_whole: bool,
    ) -> Option<Violation> {
        let (all, mut violation) = (std::mem::take(params), None);
        for field in &self.fields {
            match field.take(&all, is_whole) {
                Ok(param) => params.extend(param),
                Err(found) => violation = violation.or(Some(found)),
            }
        }
        payload.take_if(|_| self.payload.is_none());
        if let Err(found) = self.check_payload(payload.as_ref()) {
            *payload = None;
            let is_required = self.payload.as_ref().is_some_and(|rule| rule.required);
            // Where none is needed, another element is what the chain last worked on, and no result.
            let matters = is_required || !matches!(found, Violation::OtherPayload(_));
            violation = violation.or(matters.then_some(found));
        }
        violation
    }
}

impl PayloadElement {
    fn check(&self, element: Node<'_>) -> Result<(), Violation> {
        if !self.name.names(element) {
            return Err(Violation::OtherPayload(self.name.clone()));
        }
        validate(&self.schema, element)
    }
}

/// An `xop:Include` stands for binary content, which the schema gets to see as empty.
pub fn validate(schema: &Schema, element: Node<'_>) -> Result<(), Violation> {
    let is_include = |node: &Node<'_>| node.is(XOP, "Include");
    let validated = if element.descendants().any(|node| is_include(&node)) {
        let mut copy = element.to_document();
        let includes: Vec<_> = copy.root().descendants().filter(is_include).map(Node::id).collect();
        includes.into_iter().for_each(|include| copy.remove(include));
        schema.validate(copy.root())
    } else {
        schema.validate(element)
    };
    validated.map_err(|error| Violation::InvalidPayload(error.to_string()))
}
