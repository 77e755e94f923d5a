use std::path::PathBuf;

use jobgate::document::Sandbox;
use jobgate::document::xml::{Document, Error, Limits, Stylesheet};
use tempfile::TempDir;

pub fn parse(xml: &str) -> Document {
    Document::parse_str(xml, &Limits::default()).unwrap()
}

/// A stylesheet whose `body` starts on line 2.
pub fn xsl(version: &str, body: &str) -> String {
    let namespaces = "xmlns:xsl='http://www.w3.org/1999/XSL/Transform' xmlns:exsl='http://exslt.org/common' \
        xmlns:str='http://exslt.org/strings' xmlns:dyn='http://exslt.org/dynamic' \
        xmlns:func='http://exslt.org/functions' xmlns:my='urn:my'";
    // Naming `func` starts its module, and the transform then takes a slower way.
    let extensions = if body.contains("func:") { "func" } else { "exsl" };
    format!(
        "<xsl:stylesheet version='{version}' {namespaces} extension-element-prefixes='{extensions}' \
         exclude-result-prefixes='str dyn func my'>\n{body}</xsl:stylesheet>"
    )
}

pub fn on_root(instructions: &str) -> String {
    format!("<xsl:template match='/'>{instructions}</xsl:template>")
}

/// Top-level elements that write the value of an expression as text.
pub fn value_of(expression: &str) -> String {
    format!("<xsl:output method='text'/>{}", on_root(&format!("<xsl:value-of select=\"{expression}\"/>")))
}

pub fn apply(stylesheet: &Stylesheet, input: &str) -> Result<String, Error> {
    stylesheet.transform(&mut parse(input), &[])?.text()
}

/// A configuration folder with an awkward name, which holds its data folder and has a secret beside it.
pub struct Home(TempDir);

impl Home {
    pub fn new() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        home.write("../secret.xml", "<secret>hunter2</secret>");
        home.write("data/order.xml", "<secret>hunter2</secret>");
        std::os::unix::fs::symlink(home.path("../secret.xml"), home.path("link.xml")).unwrap();
        home
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join("my config 100% ü").join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn sandbox(&self) -> Sandbox {
        Sandbox::new([self.path("")]).deny(self.path("data"))
    }

    pub fn compile(&self, version: &str, body: &str) -> Result<Stylesheet, Error> {
        Stylesheet::from_file(&self.write("main.xsl", xsl(version, body)), &self.sandbox())
    }

    pub fn run(&self, version: &str, body: &str) -> Result<String, Error> {
        apply(&self.compile(version, body)?, "<a/>")
    }
}
