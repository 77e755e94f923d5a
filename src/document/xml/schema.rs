//! XML Schema 1.0, from a file, from text or from a WSDL's `types`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use url::Url;

use super::native::{self, Access};
use super::{Document, Error, Node, Writer};
use crate::document::Sandbox;

const XS: &str = "http://www.w3.org/2001/XMLSchema";

/// Cheap to clone. Any number of threads may use one at the same time.
#[derive(Debug, Clone)]
pub struct Schema {
    compiled: Arc<native::Xsd>,
    files: Arc<[PathBuf]>,
}

impl Schema {
    pub fn from_file(file: &Path, sandbox: &Sandbox) -> Result<Self, Error> {
        let (sandbox, url) = sandbox.starting_at(file)?;
        Self::compile(url.as_str(), Access::to(sandbox), Vec::new())
    }

    /// It can import nothing.
    pub fn from_text(text: &str) -> Result<Self, Error> {
        const URL: &str = "embedded:/schema";
        Self::compile(URL, Access::default().with_text(URL, text.to_owned()), Vec::new())
    }

    /// All the schemas of a WSDL, and of the WSDLs that it imports, as one.
    pub fn from_wsdl(file: &Path, sandbox: &Sandbox) -> Result<Self, Error> {
        let (sandbox, url) = sandbox.starting_at(file)?;
        let mut types = Types { access: Access::to(sandbox), ..Types::default() };
        types.collect(&url)?;
        let all = types.join(&url);
        Self::compile(&all, types.access, types.files)
    }

    fn compile(url: &str, access: Access, mut files: Vec<PathBuf>) -> Result<Self, Error> {
        let compiled = native::Xsd::compile(url, &access, &mut files)?;
        Ok(Self { compiled: Arc::new(compiled), files: files.into() })
    }

    /// The files that it was compiled from.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Checks an element against the global declaration of its name. The error is the first one found.
    pub fn validate(&self, element: Node) -> Result<(), Error> {
        self.compiled.validate(element)
    }
}

impl Document {
    /// One of the operator's schemas or WSDLs, which unlike a caller's document may declare entities.
    pub fn from_file(file: &Path, sandbox: &Sandbox) -> Result<Self, Error> {
        let (sandbox, url) = sandbox.starting_at(file)?;
        native::load(url.as_str(), &mut Access::to(sandbox), &mut Vec::new())
    }
}

/// Gives each inline schema an address: its WSDL's, with a query, so that relative locations still work.
#[derive(Default)]
struct Types {
    access: Access,
    files: Vec<PathBuf>,
    seen: Vec<Url>,
    /// Addresses by target namespace.
    schemas: BTreeMap<String, Vec<String>>,
}

impl Types {
    fn collect(&mut self, url: &Url) -> Result<(), Error> {
        if self.seen.contains(url) {
            return Ok(());
        }
        self.seen.push(url.clone());
        let document = native::load(url.as_str(), &mut self.access, &mut self.files)?;
        let root = document.root();
        if root.is(XS, "schema") {
            self.list(root, url.to_string());
            return Ok(());
        }
        let types = root.children().filter(|child| child.name() == "types").flat_map(Node::children);
        for (number, schema) in types.filter(|child| child.is(XS, "schema")).enumerate() {
            let address = format!("{url}?schema={number}");
            // The blank lines make an error's line that of the WSDL.
            let text = "\n".repeat(schema.line().saturating_sub(1) as usize) + &schema.to_xml();
            self.access.add_text(&address, text);
            self.list(schema, address);
        }
        for import in root.children().filter(|child| child.name() == "import") {
            if let Some(target) = import.attribute("location").and_then(|location| url.join(&location).ok()) {
                self.collect(&target).map_err(|error| error.referred_from(url, import.line()))?;
            }
        }
        Ok(())
    }

    fn list(&mut self, schema: Node, address: String) {
        let namespace = schema.attribute("targetNamespace").unwrap_or_default();
        self.schemas.entry(namespace.into_owned()).or_default().push(address);
    }

    /// The address of a schema that holds all the others. A namespace can be imported only once, so each
    /// gets a schema that includes its parts.
    fn join(&mut self, url: &Url) -> String {
        let mut all = Writer::new();
        all.open("schema").attribute("xmlns", XS);
        for (number, (namespace, parts)) in self.schemas.iter().enumerate() {
            if namespace.is_empty() {
                include(&mut all, parts);
                continue;
            }
            let address = format!("{url}?namespace={number}");
            let mut group = Writer::new();
            group.open("schema").attribute("xmlns", XS).attribute("targetNamespace", namespace);
            include(&mut group, parts);
            self.access.add_text(&address, group.finish());
            all.open("import")
                .attribute("namespace", namespace)
                .attribute("schemaLocation", &address)
                .close();
        }
        let address = format!("{url}?all");
        self.access.add_text(&address, all.finish());
        address
    }
}

fn include(schema: &mut Writer, parts: &[String]) {
    for part in parts {
        schema.open("include").attribute("schemaLocation", part).close();
    }
}
