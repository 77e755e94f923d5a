//! `<web_service wsdl>` and its `<operation>`s.

use std::path::Path;

use super::published::usable;
use crate::config::{Code, Element, Kind};
use crate::document::xml::{Node, Schema};
use crate::model::path::ObjectPath;
use crate::model::service::contract::ElementName;
use crate::model::service::wsdl::{
    FixedContract, Operation, PublishedFile, ReplyForm, WSDL, is_soap_extension,
};

/// A WSDL and those that it imports.
struct Description<'a>(&'a [PublishedFile]);

/// `fallback` runs the operations that have no `<operation>`.
pub(super) fn read(
    service: &Element<'_>,
    file: &Path,
    files: &[PublishedFile],
    fallback: Option<&ObjectPath>,
) -> Option<FixedContract> {
    let description = Description(files);
    let offered = description.operation_names();
    let mut chains = chosen_chains(service, &offered);
    for name in &offered {
        match fallback {
            _ if chains.iter().any(|(chosen, _)| chosen == name) => {}
            Some(chain) => chains.push((name, chain.clone())),
            None => service.warning(
                Code::Missing,
                format!("calls of the WSDL's operation `{name}` are refused; add an <operation> for it"),
            ),
        }
    }
    if chains.is_empty() {
        let remedy = "add an <operation> for one that a SOAP binding of the WSDL has";
        service.error(Code::Missing, format!("the service has no operation; {remedy}"));
    }
    let operations = chains.into_iter().filter_map(|(name, chain)| {
        let unusable = |why| service.error(Code::Unsupported, format!("the operation `{name}` {why}"));
        description.operation(name, chain).map_err(unusable).ok()
    });
    let operations: Vec<Operation> = operations.collect();
    check_distinct(service, &operations);
    let schema = usable(service, file, Schema::from_wsdl(file, &service.context().sandbox))?;
    Some(FixedContract { schema, operations })
}

fn chosen_chains<'a>(service: &Element<'_>, offered: &[&'a str]) -> Vec<(&'a str, ObjectPath)> {
    let mut chains: Vec<(&str, ObjectPath)> = Vec::new();
    for element in service.children("operation") {
        let name = element.required("name").map(str::trim);
        let chain = element.need_reference("job_chain", Kind::Chain);
        let (Some(name), Some(chain)) = (name, chain) else { continue };
        match offered.iter().find(|known| **known == name) {
            None => element.bad_value("name", format!("the WSDL's operations are: {}", offered.join(", "))),
            Some(_) if chains.iter().any(|(chosen, _)| *chosen == name) => {
                element.error(Code::Conflict, format!("there are two operations `{name}`; remove one"));
            }
            Some(name) => chains.push((name, chain)),
        }
    }
    chains
}

fn check_distinct(service: &Element<'_>, operations: &[Operation]) {
    for (position, operation) in operations.iter().enumerate() {
        let is_twin =
            |other: &&Operation| other.input == operation.input && other.actions == operation.actions;
        if let Some(twin) = operations[..position].iter().find(is_twin) {
            let (first, second) = (&twin.name, &operation.name);
            let text =
                format!("`{first}` and `{second}` take the same element; give each its own soapAction");
            service.error(Code::Conflict, text);
        }
    }
}

impl<'a> Description<'a> {
    /// The top-level definitions of one kind, such as `message`.
    fn all(&self, kind: &'static str) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.0.iter().flat_map(move |file| children(file.document.root(), kind))
    }

    /// The definition that an attribute refers to.
    fn follow(&self, from: Node<'a>, attribute: &str, kind: &'static str) -> Result<Node<'a>, String> {
        let missing = || format!("refers to a {kind} that the WSDL does not define");
        let name = qualified(from, attribute).ok_or_else(missing)?;
        let is_it = |node: &Node<'_>| {
            let namespace = node.parent().and_then(|root| root.attribute("targetNamespace"));
            is_named(*node, &name.local) && namespace.unwrap_or_default() == name.namespace
        };
        self.all(kind).find(is_it).ok_or_else(missing)
    }

    /// The `<operation>`s of all SOAP bindings.
    fn bound_operations(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let bindings = self.all("binding").filter(|binding| extension(*binding, "binding").is_some());
        bindings.flat_map(|binding| children(binding, "operation"))
    }

    fn operation_names(&self) -> Vec<&'a str> {
        let mut names: Vec<_> =
            self.bound_operations().filter_map(|node| node.attribute_str("name")).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    fn operation(&self, name: &str, chain: ObjectPath) -> Result<Operation, String> {
        let bound: Vec<_> = self.bound_operations().filter(|node| is_named(*node, name)).collect();
        let literal = bound.iter().copied().find(|node| is_document_literal(*node));
        let literal = literal.ok_or("is not document/literal, the only style that is served")?;
        let port_type = self.follow(literal.parent().unwrap_or(literal), "type", "portType")?;
        let declared = children(port_type, "operation").find(|node| is_named(*node, name));
        let declared = declared.ok_or("is not in its binding's portType")?;
        let reply = match declared.child("output") {
            None => ReplyForm::None,
            Some(output) => match self.body_element(output, literal)? {
                None => ReplyForm::EmptyBody,
                Some(_) => ReplyForm::Element,
            },
        };
        let input = self.body_element(declared.child("input").ok_or("has no input")?, literal)?;
        let actions =
            bound.iter().filter_map(|node| extension(*node, "operation")?.attribute_str("soapAction"));
        Ok(Operation {
            name: name.into(),
            chain,
            actions: actions.map(str::to_owned).collect(),
            input,
            reply,
        })
    }

    /// What the Body holds for the `<input>` or `<output>` of a portType.
    fn body_element(&self, direction: Node<'a>, bound: Node<'a>) -> Result<Option<ElementName>, String> {
        let message = self.follow(direction, "message", "message")?;
        let bound = bound.child(direction.name());
        let mut parts =
            children(message, "part").filter(|part| bound.is_none_or(|bound| is_in_body(*part, bound)));
        match (parts.next(), parts.next()) {
            (None, _) => Ok(None),
            (Some(part), None) => Ok(Some(qualified(part, "element").ok_or("has a part with no `element`")?)),
            _ => Err("has several parts in its Body; only one is served".into()),
        }
    }
}

fn children<'a>(parent: Node<'a>, kind: &'static str) -> impl Iterator<Item = Node<'a>> {
    parent.children().filter(move |child| child.is(WSDL, kind))
}

/// It may stand deeper, within a MIME binding.
fn extension<'a>(parent: Node<'a>, name: &str) -> Option<Node<'a>> {
    parent.descendants().find(|node| is_soap_extension(*node, name))
}

fn is_named(node: Node<'_>, name: &str) -> bool {
    node.attribute_str("name") == Some(name)
}

fn is_document_literal(operation: Node<'_>) -> bool {
    let own = extension(operation, "operation").and_then(|node| node.attribute_str("style"));
    let style = own.or_else(|| extension(operation.parent()?, "binding")?.attribute_str("style"));
    style != Some("rpc") && operation.descendants().all(|node| node.attribute_str("use") != Some("encoded"))
}

/// Unless the Body lists its parts, it has those that no header or attachment claims.
fn is_in_body(part: Node<'_>, bound: Node<'_>) -> bool {
    let name = part.attribute_str("name");
    let message = part.parent().and_then(|message| message.attribute_str("name"));
    let claims = |node: Node<'_>| {
        let is_same_message = qualified(node, "message").is_none_or(|other| Some(&*other.local) == message);
        node.attribute_str("part") == name && is_same_message
    };
    match extension(bound, "body").and_then(|body| body.attribute_str("parts")) {
        Some(listed) => listed.split_whitespace().any(|listed| Some(listed) == name),
        None => !bound.descendants().any(claims),
    }
}

/// The value of an attribute such as `tns:Quote`.
fn qualified(node: Node<'_>, attribute: &str) -> Option<ElementName> {
    let value = node.attribute_str(attribute)?.trim();
    let (prefix, local) = value.split_once(':').unwrap_or(("", value));
    let namespace =
        node.namespaces().into_iter().find(|(known, _)| *known == prefix).map_or("", |(_, uri)| uri);
    Some(ElementName { namespace: namespace.to_owned(), local: local.to_owned() })
}
