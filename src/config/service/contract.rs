//! `<input>` and `<output>`.

use regex::Regex;

use super::published::{Publisher, usable};
use crate::config::{Code, Element};
use crate::document::xml::{self, Schema};
use crate::model::service::contract::{
    Contract, ElementName, Field, Pattern, PayloadElement, PayloadRule, Side,
};
use crate::model::service::value::ValueType;
use crate::model::service::wsdl::XS;

const STOCK_OPERATIONS: [&str; 3] = ["addOrder", "showHistory", "show_history"];
/// What holds the payload in a typed message.
const PAYLOAD_NAMES: [&str; 2] = ["payload", "xml_payload"];

pub(super) fn read(service: &Element<'_>, names: [&str; 2], publisher: &mut Publisher) -> Contract {
    let name = contract_name(names);
    let namespace = service.text("namespace").map(|namespace| namespace.trim().to_owned());
    let input = service.child("input").map(|input| side(&input, publisher));
    let output = service.child("output").map(|output| side(&output, publisher));
    if input.is_some() && STOCK_OPERATIONS.contains(&name.as_str()) {
        service.error(Code::Conflict, format!("every service has an operation `{name}`; use another name"));
    }
    Contract { namespace: namespace.unwrap_or_else(|| format!("urn:jobgate:{name}")), name, input, output }
}

/// From the service's name, or else its path.
fn contract_name(names: [&str; 2]) -> String {
    let is_odd = |character: char| !character.is_ascii_alphanumeric() && !"._-".contains(character);
    let given = names.into_iter().map(|name| name.trim_matches('/')).find(|name| !name.is_empty());
    let name = given.unwrap_or("service").replace(is_odd, "_");
    if xml::is_name(&name) { name } else { format!("_{name}") }
}

fn side(element: &Element<'_>, publisher: &mut Publisher) -> Side {
    let payload = element.child("payload").and_then(|payload| payload_rule(&payload, publisher));
    let mut side = Side { fields: Vec::new(), payload };
    let is_output = element.name() == "output";
    for param in element.children("param") {
        let Some(field) = field(&param, is_output) else { continue };
        let name = field.name.as_str();
        let is_payload = side.payload_element().is_some_and(|payload| payload.name.local == name);
        let is_taken = PAYLOAD_NAMES.contains(&name) && side.payload.is_some();
        if side.field(name).is_some() {
            param.error(Code::Conflict, format!("`{name}` is declared twice; remove one"));
        } else if is_payload || is_taken {
            param.error(Code::Conflict, format!("`{name}` names the payload here; use another name"));
        }
        side.fields.push(field);
    }
    side
}

fn field(element: &Element<'_>, is_output: bool) -> Option<Field> {
    let name = element.need_parsed("name", field_name);
    let kinds = ValueType::ALL.map(|kind| (kind.name(), kind));
    let mut field = Field {
        name: name.unwrap_or_default().to_owned(),
        kind: element.choice("type", &kinds).unwrap_or(ValueType::String),
        required: element.boolean("required").unwrap_or(false),
        default: None,
        pattern: pattern(element),
        description: element.text("description").map(str::to_owned),
        secret: !is_output && element.boolean("secret").unwrap_or(false),
    };
    match element.text("default").map(|default| field.accept(default)) {
        Some(Ok(_)) if field.required => element.bad_value("default", "a required parameter has none"),
        Some(Ok(_)) if field.secret => {
            element.error(Code::Conflict, "the WSDL would publish this secret's default; remove it");
        }
        Some(Ok(default)) => field.default = default,
        Some(Err(violation)) => element.bad_value("default", violation),
        None => {}
    }
    name.map(|_| field)
}

fn field_name(name: &str) -> Result<&str, &'static str> {
    if xml::is_name(name) {
        Ok(name)
    } else {
        Err("use letters, digits, `_`, `-` and `.`, and begin with a letter")
    }
}

fn pattern(element: &Element<'_>) -> Option<Pattern> {
    let written = element.text("pattern")?;
    let compiled = Regex::new(written).and_then(|_| Regex::new(&format!("^(?:{written})$")));
    let whole = compiled.map_err(|error| element.bad_value("pattern", error)).ok()?;
    let facet = facet(written);
    if facet.is_none() {
        let text = "XML Schema cannot express this pattern, so the WSDL leaves it out; it is still checked";
        element.warning(Code::Unsupported, text);
    }
    Some(Pattern { whole, written: written.to_owned(), facet })
}

/// XML Schema anchors a pattern by itself, and takes `^` and `$` for ordinary characters.
fn facet(pattern: &str) -> Option<String> {
    let bare = pattern.strip_prefix('^').unwrap_or(pattern);
    let bare = bare.strip_suffix('$').filter(|rest| !rest.ends_with('\\')).unwrap_or(bare);
    if bare.replace("[^", "").replace(r"\^", "").contains(['^', '$']) {
        return None;
    }
    let facet = bare.replace("(?:", "(").replace(r"\/", "/");
    let restriction =
        format!(r#"<restriction base="string"><pattern value="{}"/></restriction>"#, xml::escape(&facet));
    let schema = format!(r#"<schema xmlns="{XS}"><simpleType name="t">{restriction}</simpleType></schema>"#);
    Schema::from_text(&schema).ok().map(|_| facet)
}

fn payload_rule(element: &Element<'_>, publisher: &mut Publisher) -> Option<PayloadRule> {
    let is_typed = element.has("schema") | element.has("element");
    let required = element.boolean("required").unwrap_or(is_typed);
    let element = if is_typed { Some(payload_element(element, publisher)?) } else { None };
    Some(PayloadRule { required, element })
}

fn payload_element(element: &Element<'_>, publisher: &mut Publisher) -> Option<PayloadElement> {
    let (file, name) = (element.need("schema", Element::file), element.required("element"));
    let (file, local) = (file?, name?.trim().rsplit(':').next()?.to_owned());
    let schema = usable(element, &file, Schema::from_file(&file, &element.context().sandbox))?;
    let published = publisher.add_schema(element, &file)?;
    let query = published.query.clone();
    let namespace = published.document.root().attribute("targetNamespace").unwrap_or_default().into_owned();

    // An included schema with no namespace takes that of the one that includes it.
    let schemas = publisher.files.iter().map(|file| file.document.root());
    let own = schemas.filter(|root| root.attribute("targetNamespace").is_none_or(|other| other == namespace));
    let mut declarations = own.flat_map(|root| root.children()).filter(|child| child.is(XS, "element"));
    if !declarations.any(|declaration| declaration.attribute("name").as_deref() == Some(&local)) {
        element.bad_value("element", "the schema declares no such element at its top level");
        return None;
    }
    Some(PayloadElement { name: ElementName { namespace, local }, schema, query })
}
